"""Plans the detection runs: split, checkpoint, scores and metrics."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import partial
from itertools import product
from typing import Any

from straynode.config import Detection
from straynode.errors import InputError
from straynode.store.plan import Artifact
from straynode.workflow.methods import Method, describe_method
from straynode.workflow.outliers import OutlierStages, plan_outlier_file
from straynode.workflow.planner import NONE, Planner
from straynode.workflow.preflight import check_known_classes


@dataclass(frozen=True)
class Protocol:
    dataset: str
    regime: str
    labelling: str

    def __str__(self) -> str:
        labels = "" if self.labelling == "random" else f", {self.labelling} labels"
        return f"{self.dataset}, {self.regime}{labels}"


@dataclass(frozen=True)
class Run:
    """One row of detection.tsv. `columns` names it; `stages` is set if it uses an LLM."""

    columns: dict[str, Any]
    split: Artifact
    scores: Artifact
    metrics: Artifact
    stages: OutlierStages | None


def plan_detection(planner: Planner, detection: Detection) -> list[Run]:
    config = planner.config
    methods = {
        name: describe_method(planner.plan.sources, name, config.detectors.get(name, {}))
        for name in [*detection.methods, *config.detectors]
    }
    for dataset in detection.labellings if isinstance(detection.labellings, dict) else ():
        config.dataset(dataset)  # refuses a misspelt name
    grid = dict.fromkeys(
        (Protocol(dataset, *cell), name)
        for dataset in detection.datasets
        for *cell, name in product(
            detection.regimes, detection.labellings_of(dataset), detection.methods
        )
    )
    return [
        _plan_run(planner, detection, protocol, name, methods[name], outliers, llm, seed)
        for protocol, name in grid
        for outliers, llm in outlier_sources(
            planner, protocol.dataset, name, methods[name], detection.llms
        )
        for seed in dict.fromkeys(detection.seeds)
    ]


def outlier_sources(
    planner: Planner, dataset: str, name: str, method: Method, llms: list[str]
) -> Iterator[tuple[str, str]]:
    """The `outliers` and `llm` columns of each way in which a method is run."""
    data = planner.config.dataset(dataset)
    if method.outliers == "linked" and not llms:
        raise InputError(f"{name} needs an LLM: list one, such as `local`, under detection.llms")
    if method.outliers in ("linked", "optional") and llms and not data.known:
        raise InputError(f"an LLM writes outliers for named classes: give {dataset!r} its `known`")
    if method.outliers == "real" and not (data.exposure_class or data.outliers):
        raise InputError(
            f"{name} needs real outliers: give data set {dataset!r} an `exposure_class` "
            "or an `outliers` file"
        )
    if method.outliers in (None, "optional"):
        yield NONE, NONE
    if method.outliers == "real" and data.exposure_class:
        yield "exposure", NONE
    if method.outliers in ("real", "optional") and data.outliers:
        yield "file", NONE
    if method.outliers in ("linked", "optional"):
        yield from (("llm", llm) for llm in dict.fromkeys(llms))


def _plan_split(planner: Planner, detection: Detection, protocol: Protocol, seed: int) -> Artifact:
    dataset = protocol.dataset
    data, graph = planner.config.dataset(dataset), planner.graph(dataset)
    planner.checks["known", dataset] = partial(check_known_classes, dataset, data, graph)
    settings = data.model_dump(include={"known", "exposure_class", "most_known", "present_from"})
    settings |= detection.model_dump(include={"labelled_share", "labels_per_class"})
    return planner.add(
        "split_nodes",
        f"{protocol}, split {seed}",
        inputs={"graph": graph},
        settings=settings
        | {"regime": protocol.regime, "labelling": protocol.labelling, "seed": seed},
    )


def _plan_run(
    planner: Planner,
    detection: Detection,
    protocol: Protocol,
    name: str,
    method: Method,
    outliers: str,
    llm: str,
    seed: int,
) -> Run:
    split_seed = seed if detection.split_seed is None else detection.split_seed
    dataset, split = protocol.dataset, _plan_split(planner, detection, protocol, split_seed)
    task = {"graph": planner.graph(dataset), "features": planner.features(dataset), "split": split}

    stages, examples = None, {}
    if outliers == "file":
        examples = {"outliers": plan_outlier_file(planner, dataset)}
    elif outliers == "llm":
        known = planner.config.dataset(dataset).known
        share = None if detection.labels_per_class else detection.labelled_share
        stages = OutlierStages(planner, dataset, llm, split, known, split_seed, share)
        examples = {"outliers": stages.outliers}
        if method.outliers == "linked":
            examples["edges"] = stages.edges

    cell = f"{protocol}, seed {seed}"
    about = f"{cell}, {name}" + {"llm": f", LLM {llm}", "file": ", outlier file"}.get(outliers, "")
    shared = {"seed": seed, "network": planner.config.gnn.model_dump()}
    checkpoint = planner.add(
        "train_detector",
        about if method.fit_module == method.module else f"{cell}, shared classifier",
        inputs=task | examples,
        modules=[method.fit_module],
        settings=shared
        | {"module": method.fit_module, "options": method.fit_options}
        | {"exposure": outliers == "exposure"},
    )
    scores = planner.add(
        "score_nodes",
        about,
        inputs=task | {"checkpoint": checkpoint},
        modules=[method.module],
        settings=shared | {"module": method.module, "options": method.score_options},
    )
    metrics = planner.add("measure_detection", about, inputs={"split": split, "scores": scores})
    columns = asdict(protocol) | {"method": name, "llm": llm, "seed": seed}
    return Run(columns | {"outliers": outliers}, split, scores, metrics, stages)
