"""Which shift runs a config asks for."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

from straynode.config import Role
from straynode.errors import InputError
from straynode.llm.spec import LLMSpec
from straynode.research.shift.catalog import (
    DEFAULT_TERMS,
    TERMS,
    Pipeline,
    describe_pipeline,
    models_of,
    paper_values,
    short_name,
)
from straynode.research.shift.recorded import ClassFinder, read_lines
from straynode.research.shift.spec import Recording, Shift, WordSpec
from straynode.store.plan import Artifact
from straynode.workflow.case import NONE, Case
from straynode.workflow.preflight import classes_of
from straynode.workflow.reports import Part, Shelf


@dataclass(frozen=True, eq=False)
class ShiftRun(Case):
    """A pipeline on one split; with no `pipeline`, the split and all its runs.

    The last three fields say which classifier it trains: by default `gcn-sbert`.
    """

    spec: Shift = field(kw_only=True)
    shift: str = ""
    pipeline: Pipeline = Pipeline("", "")  # noqa: RUF009
    backbone: str = "gcn"
    encoder_name: str = field(default="sbert", kw_only=True)
    text_view: str = ""

    @property
    def split(self) -> str:
        return f"{self.dataset}, {self.shift}, seed {self.seed}"

    @property
    def family(self) -> str:
        return self.pipeline.family

    @property
    def graph_sample(self) -> int | None:
        return self.spec.graph_sample

    @cached_property
    def encoder(self) -> Any:
        return self.spec.all_encoders[self.encoder_name]

    @property
    def features(self) -> str:
        view = f"{self.family}-{self.text_view}, LLM {self.llm}"
        return view if self.text_view else self.encoder_name

    @property
    def is_hosted(self) -> bool:
        return isinstance(self.encoder, LLMSpec)

    @property
    def counts_words(self) -> bool:
        return isinstance(self.encoder, WordSpec)

    @property
    def terms(self) -> int:
        return self.encoder.terms or TERMS.get(self.data.source or "", DEFAULT_TERMS)

    @property
    def recording(self) -> Recording | None:
        return self.spec.answers.get(self.llm, {}).get(self.dataset)

    @property
    def aliases(self) -> dict[str, str]:
        spelt_out = {words: name for name, words in self.data.class_names.items()}
        return spelt_out | (self.recording.aliases if self.recording else {})

    @property
    def is_live(self) -> bool:
        """Whether an LLM answers, and not a recording."""
        return self.llm != NONE and self.llm not in self.spec.answers

    def llm_for(self, role: Role) -> LLMSpec | None:
        return super().llm_for(role) if self.is_live else None

    @property
    def is_pretrained(self) -> bool:
        """Whether an annotator starts from `gcn-sbert`, or picks the nodes that it is unsure of."""
        unsure_nodes = self.spec.annotators.llmgnn_selection in ("entropy", "hybrid")
        return self.pipeline.name != "llmgnn" or unsure_nodes

    @property
    def prompt_style(self) -> dict[str, bool]:
        name = self.pipeline.name
        return {"few_shot": name.startswith("few"), "two_hop": name.endswith("2hop")}

    @property
    def sizes_of_predicting(self) -> dict[str, int]:
        summary = ["reply_words", "neighbours", "neighbour_words"] * self.prompt_style["two_hop"]
        return self.spec.questions.model_dump(include={"words", "examples", *summary})

    @property
    def price(self) -> dict[str, Any] | None:
        paid = self.encoder if self.is_hosted else self.llm_for("categories")
        return paid.model_dump()["price"] if paid else None

    @cached_property
    def runs(self) -> list["ShiftRun"]:
        pipelines = [
            describe_pipeline(name, self.spec.all_encoders)
            for name in dict.fromkeys(self.spec.methods)
        ]
        return [
            replace(self, pipeline=item, llm=llm, encoder_name=encoder)
            for item in pipelines
            for llm in self._llms_of(item)
            for encoder in (item.views if item.family == "feature" else ["sbert"])
        ]

    @property
    def members(self) -> list["ShiftRun"]:
        """The classifiers whose logits an enhancer averages."""
        on = {"backbone": self.pipeline.backbone}
        if self.family != "feature":
            on["encoder_name"] = self.spec.text_encoder
        texts = ["" if self.family == "feature" or v == "ta" else v for v in self.pipeline.views]
        return [replace(self, text_view=view, **on) for view in texts]  # type: ignore[arg-type]

    def _llms_of(self, pipeline: Pipeline) -> list[str]:
        """The listed LLMs that can serve it. A recording serves some, on its own data sets."""
        if not pipeline.asks:
            return [NONE]
        recordings, takes = self.spec.answers, pipeline.takes_recording
        llms = [
            llm
            for llm in dict.fromkeys(self.spec.llms)
            if llm not in recordings or (takes and self.dataset in recordings[llm])
        ]
        if not llms:
            other = f", or answers recorded for {self.dataset!r}" if takes else ""
            raise InputError(
                f"{pipeline.name} needs an LLM: list one, such as `local`{other} under shift.llms"
            )
        return llms


def is_a(family: str) -> Callable[[ShiftRun], bool]:
    return lambda run: run.family == family


def shift_part(shelf: Shelf, spec: Shift) -> Part:
    """results/shift.tsv, and the report's sections on it."""
    config, seeds = shelf.config, dict.fromkeys(spec.seeds)
    if clash := spec.answers.keys() & config.llms.keys():
        raise InputError(f"{min(clash)!r} names an entry of both `llms` and `shift.answers`")
    cells, studies = [], []
    for dataset in dict.fromkeys(spec.datasets):
        for shift, seed in product(dict.fromkeys(spec.shifts), seeds):
            cell = ShiftRun(config, dataset, NONE, seed, shift, spec=spec)
            split, metrics = shelf.take(cell, "shift_split", "shift_metrics").values()
            columns = {"dataset": dataset, "shift": shift, "seed": seed}
            rows = [_describe(run) for run in cell.runs]
            cells.append(columns | {"split": split, "metrics": metrics, "runs": rows})
        if (study := spec.study) and dataset in (study.datasets or spec.datasets):
            recorded = [llm for llm in spec.llms if dataset in spec.answers.get(llm, {})]
            for shift, seed in product(dict.fromkeys(study.shifts), seeds):
                cell = ShiftRun(config, dataset, [*recorded, NONE][0], seed, shift, spec=spec)
                studies.append({"dataset": dataset, "shift": shift} | shelf.take(cell, "study"))
    samples = spec.model_dump(include={"test_sample", "graph_sample"})
    arguments = {"cells": cells, "studies": studies} | samples
    return Part("straynode.research.report.shift", arguments, outputs=["shift.tsv"])


def _describe(run: ShiftRun) -> dict[str, Any]:
    """A recording names its model itself."""
    llm, name = run.llm_for("categories"), run.pipeline.name
    return (
        {"method": name, "llm": run.llm, "family": run.family}
        | models_of(run.pipeline, run.spec)
        | {"answered_by": short_name(llm.model) if llm else ""}
        | paper_values(None if run.graph_sample else run.data.source, run.shift, name)
    )


def check_graph(run: ShiftRun, split: Artifact) -> None:
    """Reads a user's new files, so that a fault in them stops the run early."""
    graph = split.inputs["graph"]
    classes_of(run.data, graph.inputs["graph"] if run.graph_sample else graph)


def check_recording(run: ShiftRun, answers: Artifact) -> None:
    if run.recording and (classes := classes_of(run.data, answers.inputs["whole"])):
        ClassFinder(list(classes), run.recording.aliases)
    if not answers.stored:
        read_lines(answers.files["answers"])
