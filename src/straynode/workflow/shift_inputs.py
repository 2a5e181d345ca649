"""Plans what all of a data set's shift runs share: its graph, features and LLM answers."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from straynode.encode.spec import EncoderSpec
from straynode.llm.spec import LLMSpec
from straynode.research.shift.catalog import DEFAULT_TERMS, TERMS
from straynode.research.shift.recorded import ClassFinder, read_lines
from straynode.research.shift.spec import Shift, WordSpec
from straynode.store.plan import Artifact
from straynode.workflow.planner import Planner, file_format
from straynode.workflow.preflight import check_word2vec, classes_of

PROMPTS = "research/shift/prompts"
# The keys of `shift.questions` that each prompt reads, so that no other changes a job's key.
SIZES = {
    "explain": {"words", "reply_words"},
    "terms": {"words", "reply_words", "terms"},
    "annotate": {"words"},
    "predict": {"words", "examples"},
    "summarise": {"reply_words", "neighbours", "neighbour_words"},
}


@dataclass(frozen=True)
class ShiftInputs:
    """Each artifact is added to the plan when it is first asked for."""

    planner: Planner
    shift: Shift
    dataset: str

    @cached_property
    def graph(self) -> Artifact:
        whole = self.planner.graph(self.dataset)
        self.planner.checks["shift", self.dataset] = self._check_classes
        if self.shift.graph_sample is None:
            return whole
        settings = {"nodes": self.shift.graph_sample}
        return self.planner.add(
            "sample_graph", self.dataset, inputs={"graph": whole}, settings=settings
        )

    @property
    def wording(self) -> dict[str, Any]:
        return self.planner.config.dataset(self.dataset).model_dump(
            include={"domain", "class_names"}
        )

    def features(self, encoder: str) -> Artifact:
        spec, about = self.shift.all_encoders[encoder], f"{self.dataset}, {encoder}"
        inputs = {"graph": self.graph}
        if isinstance(spec, EncoderSpec):
            return self._with_encoder(spec).add("embed_nodes", about, encoder=True, inputs=inputs)
        if isinstance(spec, LLMSpec):
            return self.planner.add("embed_hosted", about, llm=spec, inputs=inputs)
        if spec.words == "word2vec":
            self.planner.checks["gensim"] = check_word2vec
        return self.planner.add("embed_words", about, inputs=inputs, **self._word_recipe(spec))

    @property
    def multiview_features(self) -> Artifact:
        inputs = {"graph": self.graph, "features": self.features("sbert")}
        return self.planner.add("combine_views", self.dataset, inputs=inputs)

    def recording(self, llm: str) -> Artifact:
        recording = self.shift.answers[llm][self.dataset]
        spelt_out = {words: name for name, words in self.wording["class_names"].items()}
        answers = self.planner.add(
            "read_answers",
            f"{self.dataset}, answers {llm}",
            inputs={"graph": self.graph, "whole": self.planner.graph(self.dataset)},
            files={"answers": recording.file},
            settings=recording.model_dump(include={"price"})
            | {"aliases": spelt_out | recording.aliases},
        )
        self.planner.checks["answers", answers.key] = partial(_check_recording, answers)
        return answers

    def answers(self, family: str, llm: str) -> Artifact:
        """The answers about every node that `tape` or `kea` needs."""
        if llm in self.shift.answers:
            return self.recording(llm)
        stage, prompt = (
            ("define_terms", "terms") if family == "kea" else ("explain_nodes", "explain")
        )
        return self.asking(stage, self.dataset, llm, [prompt], {"graph": self.graph}, {})

    def view(self, family: str, view: str, llm: str) -> Artifact:
        encoder = self.shift.all_encoders[self.shift.text_encoder]
        assert isinstance(encoder, EncoderSpec)
        return self._with_encoder(encoder).add(
            "embed_view",
            f"{self.dataset}, {family}-{view}, LLM {llm}",
            encoder=view != "p",
            inputs={"graph": self.graph, "answers": self.answers(family, llm)},
            settings={"view": view},
        )

    def asking(
        self,
        stage: str,
        about: str,
        llm: str,
        prompts: list[str],
        inputs: dict[str, Artifact],
        settings: dict[str, Any],
    ) -> Artifact:
        """A job that puts `prompts` to an LLM, or that takes its answers from a recording."""
        add = partial(self.planner.add, stage, f"{about}, LLM {llm}")
        if llm in self.shift.answers:
            return add(inputs=inputs | {"answers": self.recording(llm)}, settings=settings)
        sizes = self.shift.questions.model_dump(
            include={k for name in prompts for k in SIZES[name]}
        )
        return add(
            llm=self.planner.config.llm(llm, "categories"),
            inputs=inputs,
            files={name: self.planner.prompt(f"{PROMPTS}/{name}.txt") for name in prompts},
            settings=settings | self.wording | {"questions": sizes},
        )

    def _with_encoder(self, spec: EncoderSpec) -> Planner:
        config = self.planner.config.model_copy(update={"encoder": spec})
        return Planner(self.planner.plan, config, self.planner.checks)

    def _word_recipe(self, spec: WordSpec) -> dict[str, Any]:
        if spec.words == "tfidf":
            source = self.planner.config.dataset(self.dataset).source or ""
            terms = spec.terms or TERMS.get(source, DEFAULT_TERMS)
            return {"settings": {"words": spec.words, "terms": terms}}
        settings = {"words": spec.words, "format": spec.vectors and file_format(spec.vectors)}
        return {"settings": settings, "files": {"vectors": spec.vectors} if spec.vectors else {}}

    def _check_classes(self) -> None:
        """Reads a user's new files, so that a fault in them or in an alias stops the run early."""
        data = self.planner.config.dataset(self.dataset)
        if classes := classes_of(data, self.planner.graph(self.dataset)):
            for llm in self.shift.llms:
                if recording := self.shift.answers.get(llm, {}).get(self.dataset):
                    ClassFinder(list(classes), recording.aliases)


def _check_recording(answers: Artifact) -> None:
    if not answers.stored:
        read_lines(answers.files["answers"])
