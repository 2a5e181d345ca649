"""The runs behind the LLMGuard paper's tables and figures, each under changed settings."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from straynode.config import Config, Detection
from straynode.errors import InputError
from straynode.graph.catalog import CATALOG
from straynode.research.report.experiments.paper import PAPER_LOSS, paper_split
from straynode.research.report.experiments.spec import Experiment
from straynode.workflow.detection import Run, detection_runs
from straynode.workflow.methods import describe_method
from straynode.workflow.reports import Part, Shelf

ABLATIONS: dict[str, dict[str, Any]] = {
    "HOOD": {"hard": False},
    "IDG": {"subgraph_size": 0},
    "EC": {"completion": "none"},
    "FT": {"tuning": {"epochs": 0}},
}
PAPER_SOURCES = {"table2": ("cora", "arxiv"), "table3": ("cora", "wikics", "arxiv")}


@dataclass(frozen=True)
class Design:
    """What one experiment runs on: its own settings, or else those of `detection`."""

    shelf: Shelf
    detection: Detection
    name: str

    @property
    def settings(self) -> Experiment:
        return getattr(self.shelf.config.experiments, self.name)

    @property
    def llms(self) -> list[str]:
        return self.detection.llms if self.settings.llms is None else self.settings.llms

    @property
    def seeds(self) -> list[int]:
        return self.settings.seeds or self.detection.seeds

    @cached_property
    def datasets(self) -> list[dict[str, Any]]:
        names = dict.fromkeys(self.settings.datasets or self.detection.datasets)
        listed = [describe_dataset(self.shelf.config, name) for name in names]
        if self.settings.datasets or self.name == "table1":
            return listed
        sources = PAPER_SOURCES.get(self.name, ("cora",))
        used = [d for d in listed if d["paper"] in sources and d["paper_split"] == "stated"]
        return used or listed[:1]

    def runs(self, changes: Mapping[str, Any] | None = None, **chosen: Any) -> list[Run]:
        """LLMGuard's runs with `changes` to the config; `chosen` replaces keys of `detection`."""
        grid = {
            "datasets": [dataset["name"] for dataset in self.datasets],
            "regimes": [self.settings.regime],
            "labellings": ["random"],
            "methods": ["llmguard"],
            "llms": self.llms,
            "seeds": self.seeds,
        }
        config = self.shelf.config.override(changes) if changes else self.shelf.config
        detection = self.detection.model_copy(update=grid | chosen)
        return detection_runs(config, detection, self.shelf.sources)

    def describe(self, run: Run, *shown: str, **more: Any) -> dict[str, Any]:
        return describe_run(self.shelf, run, *shown) | more

    def has_real_outliers(self, dataset: str) -> bool:
        data = self.shelf.config.dataset(dataset)
        return bool(data.exposure_class or data.outliers)


def describe_run(shelf: Shelf, run: Run, *shown: str) -> dict[str, Any]:
    return run.columns | shelf.take(run, "metrics", "split", *shown)


def describe_dataset(config: Config, name: str) -> dict[str, Any]:
    """`paper` is its column in the paper, found from its source and classes, not from its name."""
    data = config.dataset(name)
    split = paper_split(data.source, data.known)
    return {
        "name": name,
        "known": data.known,
        "exposure": data.exposure_class,
        "credit": CATALOG[data.source].credit if data.source else "",
        "paper": data.source if split else None,
        "paper_split": split,
    }


def experiment_part(shelf: Shelf, name: str) -> Part:
    if shelf.config.detection is None:
        raise InputError(f"{name} needs a `detection` section in the config")
    design = Design(shelf, shelf.config.detection, name)
    if name != "table1" and not design.llms:
        raise InputError(f"{name} needs an LLM: list one, such as `local`, under detection.llms")
    suffixes = ("tsv",) if name.startswith("table") else ("svg", "tsv")
    outputs = [f"{name}.{suffix}" for suffix in suffixes]
    return Part(f"straynode.research.report.experiments.{name}", EXPERIMENTS[name](design), outputs)


def _table1(design: Design) -> dict[str, Any]:
    """A method is left out where it lacks the outliers that it needs."""
    shelf, runs = design.shelf, []
    methods = [*shelf.config.experiments.table1.methods, *design.detection.methods]
    needs = {name: describe_method(shelf.sources, name, {}).outliers for name in methods}
    for dataset in design.datasets:
        has = {"linked": bool(design.llms), "real": design.has_real_outliers(dataset["name"])}
        possible = [name for name, outliers in needs.items() if has.get(outliers or "", True)]
        runs += design.runs(datasets=[dataset["name"]], methods=possible)
    return {"runs": [design.describe(run) for run in runs], "datasets": design.datasets}


def _table2(design: Design) -> dict[str, Any]:
    config, full = design.shelf.config, design.runs()
    rows = {"idle": design.runs({"detectors": {"llmguard": {"weight": 0}}})}
    for kind in ("random", "known", "unknown"):
        rows[kind] = [replace(run, control=kind) for run in full]
    for part in config.experiments.table2.without:
        rows[f"w/o {part}"] = design.runs({"outliers": ABLATIONS[part]})
    if not PAPER_LOSS.items() <= full[0].detector.fit_options.items():
        rows["paper"] = design.runs({"detectors": {"llmguard": PAPER_LOSS}})
    rows["file"] = [replace(run, outliers="file") for run in full if run.data.outliers]
    runs = [
        design.describe(run, variant=variant)
        for variant, members in (rows | {"LLMGuard": full}).items()
        for run in members
    ]
    return {"runs": runs, "datasets": design.datasets}


def _table3(design: Design) -> dict[str, Any]:
    runs = [
        design.describe(run, "edges", timed, variant=judge)
        for judge, timed in {"predictors": "embeddings", "llm": "verdicts"}.items()
        for run in design.runs({"outliers": {"completion": judge}})
    ]
    for run in runs:
        if embeddings := run.pop("embeddings", None):
            run["set_up"] = [embeddings, *filter(None, [embeddings.inputs.get("encoder")])]
    return {"runs": runs, "datasets": design.datasets}


def _figure5(design: Design) -> dict[str, Any]:
    runs = []
    for name in (dataset["name"] for dataset in design.datasets):
        methods = ["gnnsafe++" if design.has_real_outliers(name) else "gnnsafe", "llmguard"]
        runs += design.runs(datasets=[name], methods=methods, seeds=design.seeds[:1])
    described = [design.describe(run, "scores") for run in runs]
    return {"runs": described, "datasets": design.datasets}


def _figure6(design: Design) -> dict[str, Any]:
    config = design.shelf.config
    limit = config.experiments.figure6.limit or config.outliers.limit
    runs = [
        design.describe(run, "graph", variant="share", value=share)
        | {"texts": design.shelf.take(run, "outliers")["outliers"]}
        for share in sorted(set(config.experiments.figure6.share))
        for run in design.runs({"outliers": {"share": share, "limit": limit}})
    ]
    return {"runs": runs, "datasets": design.datasets, "limit": limit}


def _figure7(design: Design) -> dict[str, Any]:
    runs = [
        design.describe(run, variant=setting, value=value)
        for setting, value, changes in _sweeps(design.settings)
        for run in design.runs(changes)
    ]
    if not runs:
        raise InputError("config key experiments.figure7: every sweep is empty")
    return {"runs": runs, "datasets": design.datasets}


def _sweeps(settings: Experiment) -> Iterator[tuple[str, float, dict[str, Any]]]:
    for setting, values in settings.model_dump(exclude=set(Experiment.model_fields)).items():
        for value in sorted(set(values)):
            if setting == "weight":
                yield setting, value, {"detectors": {"llmguard": {setting: value}}}
            else:
                yield setting, value, {"outliers": {setting: value}}


def _figure8(design: Design) -> dict[str, Any]:
    runs = design.runs({"outliers": {"hard": True}}, seeds=design.seeds[:1])
    return {"runs": [run.columns | design.shelf.take(run, "points") for run in runs]}


EXPERIMENTS: dict[str, Callable[[Design], dict[str, Any]]] = {
    "table1": _table1,
    "table2": _table2,
    "table3": _table3,
    "figure5": _figure5,
    "figure6": _figure6,
    "figure7": _figure7,
    "figure8": _figure8,
}
