"""Plans the shift runs: splits, predictions and their metrics."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

from straynode.errors import InputError
from straynode.research.shift.catalog import (
    Pipeline,
    describe_pipeline,
    models_of,
    paper_values,
    short_name,
)
from straynode.research.shift.spec import Shift, StudySpec
from straynode.store.plan import Artifact
from straynode.workflow.planner import NONE, Planner, identity
from straynode.workflow.results_view import Part
from straynode.workflow.shift_inputs import PROMPTS, ShiftInputs


@dataclass(frozen=True)
class Prediction:
    """`parts` hold the predictions to average, and `paid` the steps whose usage the run bears."""

    parts: list[Artifact]
    paid: list[Artifact] = field(default_factory=list)


@dataclass(frozen=True)
class Cell:
    """One data set, shift and seed."""

    data: ShiftInputs
    shift: str
    seed: int

    @cached_property
    def about(self) -> str:
        return f"{self.data.dataset}, {self.shift}, seed {self.seed}"

    @cached_property
    def task(self) -> dict[str, Artifact]:
        graph = {"graph": self.data.graph}
        settings = {"shift": self.shift, "seed": self.seed}
        split = self.data.planner.add("split_shift", self.about, inputs=graph, settings=settings)
        return graph | {"split": split}

    def predict(self, method: Pipeline, llm: str) -> Prediction:
        if method.family == "pseudo-label":
            answers = self.data.answers("tape", llm)
            return Prediction([answers], [answers])
        if method.views:
            return self._enhancer(method, llm)
        if method.asks:
            plan = self._annotator if method.family == "annotator" else self._predictor
            asked = plan(method.name, llm)
            return Prediction([asked], [asked])
        tuned = (
            self._multiview(method.name) if method.family == "multiview" else self._instructglm()
        )
        return Prediction([tuned])

    def measure(self, methods: list[tuple[Pipeline, str]]) -> Artifact:
        """Each method with its LLM. A price enters here, so that a new one retrains nothing."""
        predictions = [self.predict(*run) for run in methods]
        runs = [
            {role: [item.key for item in items] for role, items in vars(prediction).items()}
            | {"price": self._price(*run)}
            for run, prediction in zip(methods, predictions, strict=True)
        ]
        used = {item.key: item for run in predictions for item in run.parts + run.paid}
        return self._add("measure_shift", "all methods", used, {"runs": runs})

    def study(self, study: StudySpec) -> Artifact:
        shift = self.data.shift
        inputs, settings = self._annotator_recipe(pretrained=True)
        recordings = [llm for llm in shift.llms if self.data.dataset in shift.answers.get(llm, {})]
        if recordings:
            inputs["answers"] = self.data.recording(recordings[0])
        settings["study"] = study.model_dump(include={"selections", "accuracies"})
        return self._add("study_annotations", "with true labels", inputs, settings)

    def _price(self, method: Pipeline, llm: str) -> dict[str, Any] | None:
        shift = self.data.shift
        if method.family == "feature":
            return shift.all_encoders[method.views[0]].model_dump().get("price")
        if llm == NONE or llm in shift.answers:
            return None
        return self.data.planner.config.llm(llm, "categories").model_dump()["price"]

    def _enhancer(self, method: Pipeline, llm: str) -> Prediction:
        data, parts = self.data, []
        for view in method.views:
            if method.family == "feature" or view == "ta":
                encoder = view if method.family == "feature" else data.shift.text_encoder
                parts.append(self._classifier(method.backbone, encoder, data.features(encoder)))
            else:
                name = f"{method.family}-{view}, LLM {llm}"
                features = data.view(method.family, view, llm)
                parts.append(self._classifier(method.backbone, name, features))
        if method.asks:
            return Prediction(parts, [data.answers(method.family, llm)])
        features = parts[0].inputs["features"]
        return Prediction(parts, [features] if "llm" in features.context else [])

    def _classifier(self, backbone: str, name: str, features: Artifact) -> Artifact:
        settings = {"network": getattr(self.data.shift, backbone).model_dump()}
        return self._add("train_classifier", f"{backbone}-{name}", {"features": features}, settings)

    @property
    def _gcn_sbert(self) -> Artifact:
        return self._classifier("gcn", "sbert", self.data.features("sbert"))

    def _multiview(self, name: str) -> Artifact:
        inputs = {"features": self.data.multiview_features, "classifier": self._gcn_sbert}
        return self._add("fit_multiview", name, inputs, {"adapted": name == "multiview"})

    def _annotator_recipe(self, *, pretrained: bool) -> tuple[dict[str, Artifact], dict[str, Any]]:
        shift, inputs = self.data.shift, {"features": self.data.features("sbert")}
        if pretrained:
            inputs["classifier"] = self._gcn_sbert
        network = shift.gcn.model_dump() if pretrained else {}
        return inputs, {"annotators": shift.annotators.model_dump(), "network": network}

    def _annotator(self, name: str, llm: str) -> Artifact:
        unsure_nodes = self.data.shift.annotators.llmgnn_selection in ("entropy", "hybrid")
        inputs, settings = self._annotator_recipe(pretrained=name == "llmttt" or unsure_nodes)
        settings |= {"method": name, "seed": self.seed}
        about = f"{self.about}, {name}"
        return self.data.asking(
            "annotate_nodes", about, llm, ["annotate"], self.task | inputs, settings
        )

    def _predictor(self, name: str, llm: str) -> Artifact:
        prompt = {"few_shot": name.startswith("few"), "two_hop": name.endswith("2hop")}
        prompts = ["predict", "summarise"] if prompt["two_hop"] else ["predict"]
        settings = {"prompt": prompt, "sample": self.data.shift.test_sample, "seed": self.seed}
        about = f"{self.about}, {name}"
        return self.data.asking("predict_classes", about, llm, prompts, self.task, settings)

    def _instructglm(self) -> Artifact:
        spec, sample = self.data.shift.instructglm, self.data.shift.test_sample
        return self._add(
            "tune_predictor",
            "instructglm",
            {"features": self.data.features("sbert")},
            self.data.wording | {"instructglm": identity(spec), "sample": sample},
            prompt=f"{PROMPTS}/instruct.txt",
            context={"instructglm": spec.model_dump()},
        )

    def _add(
        self,
        stage: str,
        name: str,
        inputs: dict[str, Artifact],
        settings: dict[str, Any],
        **more: Any,
    ) -> Artifact:
        return self.data.planner.add(
            stage,
            f"{self.about}, {name}",
            inputs=self.task | inputs,
            settings=settings | {"seed": self.seed},
            **more,
        )


def shift_parts(planner: Planner, shift: Shift) -> list[Part]:
    """results/shift.tsv, and the report's sections on it."""
    if clash := shift.answers.keys() & planner.config.llms.keys():
        raise InputError(f"{min(clash)!r} names an entry of both `llms` and `shift.answers`")
    methods = [describe_pipeline(name, shift.all_encoders) for name in dict.fromkeys(shift.methods)]
    cells, studies = [], []
    for dataset in dict.fromkeys(shift.datasets):
        data = ShiftInputs(planner, shift, dataset)
        runs = [(method, llm) for method in methods for llm in _llms_of(data, method)]
        source = None if shift.graph_sample else planner.config.dataset(dataset).source
        for name, seed in product(dict.fromkeys(shift.shifts), dict.fromkeys(shift.seeds)):
            cell = Cell(data, name, seed)
            rows = [
                {"method": method.name, "llm": llm, "family": method.family}
                | models_of(method, shift)
                | {"answered_by": _model(planner, shift, llm)}
                | paper_values(source, name, method.name)
                for method, llm in runs
            ]
            metrics = cell.measure(runs)
            columns = {"dataset": dataset, "shift": name, "seed": seed}
            cells.append(columns | {"split": cell.task["split"], "metrics": metrics, "runs": rows})
        if (study := shift.study) and dataset in (study.datasets or shift.datasets):
            studies += [
                {"dataset": dataset, "shift": name, "study": Cell(data, name, seed).study(study)}
                for name, seed in product(dict.fromkeys(study.shifts), dict.fromkeys(shift.seeds))
            ]
    samples = shift.model_dump(include={"test_sample", "graph_sample"})
    arguments = {"cells": cells, "studies": studies} | samples
    return [Part("straynode.research.report.shift", arguments, outputs=["shift.tsv"])]


def _llms_of(data: ShiftInputs, method: Pipeline) -> list[str]:
    """The listed LLMs that can serve a method. A recording serves some, on its own data sets."""
    if not method.asks:
        return [NONE]
    recordings = data.shift.answers
    llms = [
        llm
        for llm in dict.fromkeys(data.shift.llms)
        if llm not in recordings or (method.takes_recording and data.dataset in recordings[llm])
    ]
    if not llms:
        other = f", or answers recorded for {data.dataset!r}" if method.takes_recording else ""
        raise InputError(
            f"{method.name} needs an LLM: list one, such as `local`{other} under shift.llms"
        )
    return llms


def _model(planner: Planner, shift: Shift, llm: str) -> str:
    """A recording names its model itself."""
    return (
        ""
        if llm == NONE or llm in shift.answers
        else short_name(planner.config.llm(llm, "categories").model)
    )
