"""Plans the LLMGuard paper's tables and figures. Each is a set of runs under changed settings."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from straynode.config import Detection
from straynode.errors import InputError
from straynode.research.report.experiments.spec import Experiment
from straynode.workflow.detection import Run, plan_detection
from straynode.workflow.methods import describe_method
from straynode.workflow.outliers import OutlierStages
from straynode.workflow.planner import Planner
from straynode.workflow.results_detection import describe_dataset, describe_run
from straynode.workflow.results_view import Part

ABLATIONS: dict[str, dict[str, Any]] = {
    "w/o HOOD": {"hard": False},
    "w/o IDG": {"subgraph_size": 0},
    "w/o EC": {"completion": "none"},
    "w/o FT": {"tuning": {"epochs": 0}},
    "LLMGuard": {},
}
PAPER_SOURCES = {"table2": ("cora", "arxiv"), "table3": ("cora", "wikics", "arxiv")}


@dataclass(frozen=True)
class Design:
    """What one experiment runs on: its own settings, or else those of `detection`."""

    planner: Planner
    detection: Detection
    name: str

    @property
    def settings(self) -> Experiment:
        return getattr(self.planner.config.experiments, self.name)

    @property
    def llms(self) -> list[str]:
        return self.detection.llms if self.settings.llms is None else self.settings.llms

    @property
    def seeds(self) -> list[int]:
        return self.settings.seeds or self.detection.seeds

    @cached_property
    def datasets(self) -> list[dict[str, Any]]:
        names = dict.fromkeys(self.settings.datasets or self.detection.datasets)
        listed = [describe_dataset(self.planner.config, name) for name in names]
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
        planner = self.planner.override(changes) if changes else self.planner
        return plan_detection(planner, self.detection.model_copy(update=grid | chosen))

    def has_real_outliers(self, dataset: str) -> bool:
        data = self.planner.config.dataset(dataset)
        return bool(data.exposure_class or data.outliers)


def plan_experiment(planner: Planner, name: str) -> Part:
    if planner.config.detection is None:
        raise InputError(f"{name} needs a `detection` section in the config")
    design = Design(planner, planner.config.detection, name)
    if name != "table1" and not design.llms:
        raise InputError(f"{name} needs an LLM: list one, such as `local`, under detection.llms")
    suffixes = ("tsv",) if name.startswith("table") else ("svg", "tsv")
    outputs = [f"{name}.{suffix}" for suffix in suffixes]
    return Part(f"straynode.research.report.experiments.{name}", EXPERIMENTS[name](design), outputs)


def _table1(design: Design) -> dict[str, Any]:
    """A method is left out where it lacks the outliers that it needs."""
    planner, runs = design.planner, []
    methods = [*planner.config.experiments.table1.methods, *design.detection.methods]
    needs = {name: describe_method(planner.plan.sources, name, {}).outliers for name in methods}
    for dataset in design.datasets:
        has = {"linked": bool(design.llms), "real": design.has_real_outliers(dataset["name"])}
        possible = [name for name, outliers in needs.items() if has.get(outliers or "", True)]
        runs += design.runs(datasets=[dataset["name"]], methods=possible)
    return {"runs": [describe_run(run) for run in runs], "datasets": design.datasets}


def _table2(design: Design) -> dict[str, Any]:
    runs = [
        describe_run(run, variant=variant)
        for variant, changes in ABLATIONS.items()
        for run in design.runs({"outliers": changes})
    ]
    return {"runs": runs, "datasets": design.datasets}


def _table3(design: Design) -> dict[str, Any]:
    runs = []
    for judge in ("predictors", "llm"):
        for run in design.runs({"outliers": {"completion": judge}}):
            stages = _stages(run)
            if judge == "llm":
                timed: dict[str, Any] = {"verdicts": stages.verdicts}
            else:
                tuned = "encoder" in stages.embeddings.inputs
                timed = {"set_up": [stages.embeddings, *([stages.encoder] if tuned else [])]}
            runs.append(describe_run(run, variant=judge, edges=stages.edges, **timed))
    return {"runs": runs, "datasets": design.datasets}


def _figure5(design: Design) -> dict[str, Any]:
    runs = []
    for name in (dataset["name"] for dataset in design.datasets):
        methods = ["gnnsafe++" if design.has_real_outliers(name) else "gnnsafe", "llmguard"]
        runs += design.runs(datasets=[name], methods=methods, seeds=design.seeds[:1])
    described = [describe_run(run, scores=run.scores) for run in runs]
    return {"runs": described, "datasets": design.datasets}


def _figure6(design: Design) -> dict[str, Any]:
    config = design.planner.config
    limit = config.experiments.figure6.limit or config.outliers.limit
    runs = [
        describe_run(run, variant="share", value=share, texts=_stages(run).outliers)
        | {"graph": run.split.inputs["graph"]}
        for share in sorted(set(config.experiments.figure6.share))
        for run in design.runs({"outliers": {"share": share, "limit": limit}})
    ]
    return {"runs": runs, "datasets": design.datasets, "limit": limit}


def _figure7(design: Design) -> dict[str, Any]:
    runs = [
        describe_run(run, variant=setting, value=value)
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
    planner, runs = design.planner, []
    kinds = (
        design.runs({"outliers": {"hard": on}}, seeds=design.seeds[:1]) for on in (True, False)
    )
    for hard, random in zip(*kinds, strict=True):
        stages = _stages(hard)
        points = planner.add(
            "project_outliers",
            stages.outliers.about,
            inputs={"split": hard.split, "features": planner.features(stages.dataset)}
            | {"hard": stages.outliers, "random": _stages(random).outliers},
            settings={"seed": stages.seed},
        )
        runs.append(hard.columns | {"points": points})
    return {"runs": runs}


def _stages(run: Run) -> OutlierStages:
    assert run.stages is not None
    return run.stages


EXPERIMENTS: dict[str, Callable[[Design], dict[str, Any]]] = {
    "table1": _table1,
    "table2": _table2,
    "table3": _table3,
    "figure5": _figure5,
    "figure6": _figure6,
    "figure7": _figure7,
    "figure8": _figure8,
}
