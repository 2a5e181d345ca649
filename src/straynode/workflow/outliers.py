"""Plans LLMGuard's stages for one split and one LLM."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from straynode.graph.classes import in_words
from straynode.store.plan import Artifact
from straynode.workflow.planner import Planner, file_format, identity
from straynode.workflow.preflight import check_outlier_file

PROMPTS = "outliers/prompts"


@dataclass(frozen=True)
class OutlierStages:
    """Each stage is added to the plan when it is first asked for.

    `labelled_share` is None when it is not known how many nodes are of known classes.
    """

    planner: Planner
    dataset: str
    llm: str
    split: Artifact
    classes: list[str]
    seed: int
    labelled_share: float | None

    @cached_property
    def categories(self) -> Artifact:
        spec = self.planner.config.outliers
        return self.planner.add(
            "name_categories",
            f"{self.dataset}, LLM {self.llm}",
            llm=self.planner.config.llm(self.llm, "categories"),
            encoder=True,
            prompt=f"{PROMPTS}/categories.txt",
            # Not read, but nothing is paid for until the graph has been built.
            inputs={"graph": self._graph},
            settings={
                "classes": self._class_names,
                "domain": self._domain,
                "count": spec.categories_per_class,
                "hard": spec.hard,
            },
        )

    @cached_property
    def outliers(self) -> Artifact:
        settings = self._settings("share", "limit", "subgraph_size", "hard", "words")
        return self._add(
            "synthesize_outliers",
            llm=self.planner.config.llm(self.llm, "texts"),
            encoder=True,
            prompt=f"{PROMPTS}/texts.txt",
            inputs=self._visible | {"categories": self.categories},
            settings=settings
            | {"domain": self._domain, "seed": self.seed, "labelled_share": self.labelled_share},
        )

    @cached_property
    def strengths(self) -> Artifact:
        return self._add(
            "rate_outlier_links",
            llm=self.planner.config.llm(self.llm, "strengths"),
            encoder=True,
            prompt=f"{PROMPTS}/strengths.txt",
            inputs={"outliers": self.outliers},
            settings=self._settings("neighbours", "one_call_per_pair", "words")
            | {"domain": self._domain},
        )

    @cached_property
    def encoder(self) -> Artifact:
        tuning = self.planner.config.outliers.tuning
        return self._add(
            "tune_encoder",
            prompt=f"{PROMPTS}/tuning.txt",
            inputs=self._visible | {"outliers": self.outliers},
            settings={"tuning": identity(tuning), "classes": self._class_names, "seed": self.seed},
            context={"tuning": tuning.model_dump()},
        )

    @cached_property
    def candidates(self) -> Artifact:
        features = self.planner.features(self.dataset)
        return self._add(
            "find_candidates",
            inputs={"split": self.split, "features": features, "outliers": self.outliers},
            settings=self._settings("candidates") | {"seed": self.seed},
        )

    @cached_property
    def embeddings(self) -> Artifact:
        tuning = self.planner.config.outliers.tuning
        inputs = self._visible | {"outliers": self.outliers, "candidates": self.candidates}
        return self._add(
            "embed_tuned",
            inputs=inputs | ({"encoder": self.encoder} if tuning.epochs else {}),
            settings={key: identity(tuning)[key] for key in ("model", "revision", "max_tokens")},
            context={"tuning": tuning.model_dump()},
        )

    @cached_property
    def verdicts(self) -> Artifact:
        return self._add(
            "rate_candidates",
            llm=self.planner.config.llm(self.llm, "strengths"),
            prompt=f"{PROMPTS}/strengths.txt",
            inputs=self._visible | {"outliers": self.outliers, "candidates": self.candidates},
            settings=self._settings("words") | {"domain": self._domain},
        )

    @cached_property
    def edges(self) -> Artifact:
        inputs = self._visible | {"outliers": self.outliers, "strengths": self.strengths}
        completion = self.planner.config.outliers.completion
        if completion == "predictors":
            inputs |= {"candidates": self.candidates, "embeddings": self.embeddings}
        elif completion == "llm":
            inputs |= {"verdicts": self.verdicts}
        settings = self._settings("eta") | {"seed": self.seed}
        return self._add("predict_edges", inputs=inputs, settings=settings)

    @cached_property
    def _graph(self) -> Artifact:
        return self.planner.graph(self.dataset)

    @property
    def _visible(self) -> dict[str, Artifact]:
        return {"graph": self._graph, "split": self.split}

    @property
    def _domain(self) -> str:
        return self.planner.config.dataset(self.dataset).domain

    @property
    def _class_names(self) -> list[str]:
        return in_words(self.classes, self.planner.config.dataset(self.dataset).class_names)

    def _settings(self, *keys: str) -> dict[str, Any]:
        return {key: getattr(self.planner.config.outliers, key) for key in keys}

    def _add(self, stage: str, **recipe: Any) -> Artifact:
        return self.planner.add(stage, f"{self.split.about}, LLM {self.llm}", **recipe)


def plan_outlier_file(planner: Planner, name: str) -> Artifact:
    dataset = planner.config.dataset(name)
    assert dataset.outliers is not None
    options = dataset.model_dump(include={"encoding", "quotes"})
    settings: dict[str, Any] = {"format": file_format(dataset.outliers), "options": options}
    inputs = {"reading": planner.reading} if planner.reading else {}
    if planner.reading and dataset.own_embeddings:
        inputs["own"], settings["column"] = planner.features(name), dataset.embedding_column
    outliers = planner.add(
        "read_outliers",
        name,
        encoder="own" not in inputs,
        inputs=inputs,
        files={"outliers": dataset.outliers},
        settings=settings,
    )
    planner.checks[outliers.key] = partial(check_outlier_file, dataset, outliers)
    return outliers
