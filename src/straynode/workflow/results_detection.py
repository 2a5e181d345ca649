"""Plans the detection runs' part of results/."""

from typing import Any

from straynode.config import Config, Detection
from straynode.graph.catalog import CATALOG
from straynode.research.report.experiments.paper import paper_split
from straynode.store.plan import Artifact
from straynode.workflow.detection import Run, plan_detection
from straynode.workflow.outliers import OutlierStages
from straynode.workflow.planner import Planner
from straynode.workflow.results_view import Part


def detection_parts(planner: Planner, detection: Detection) -> list[Part]:
    runs = plan_detection(planner, detection)
    arguments = {
        "runs": [describe_run(run) for run in runs],
        "datasets": [
            describe_dataset(planner.config, n) for n in dict.fromkeys(detection.datasets)
        ],
    }
    parts = [Part("straynode.research.report.detection", arguments, outputs=["detection.tsv"])]
    if sets := _outlier_sets(runs):
        parts.append(Part("straynode.research.report.synthesized", {"sets": sets}))
    return [*parts, Part("straynode.research.report.effort", {"jobs": _jobs(runs)})]


def describe_run(run: Run, **more: Any) -> dict[str, Any]:
    return run.columns | {"metrics": run.metrics, "split": run.split} | more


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


def _outlier_sets(runs: list[Run]) -> list[dict[str, Any]]:
    sets: dict[tuple[Any, ...], dict[str, Any]] = {}
    for run in runs:
        if run.stages is None:
            continue
        names = {column: run.columns[column] for column in ("dataset", "regime", "llm")}
        found = {"outliers": run.stages.outliers, "resemblance": _resemblance(run.stages)}
        item = sets.setdefault((*names.values(), run.split.key), names | found | {"edges": None})
        # Asking `stages` for the edges would plan them for methods that need none.
        item["edges"] = item["edges"] or run.scores.inputs["checkpoint"].inputs.get("edges")
    return list(sets.values())


def _resemblance(stages: OutlierStages) -> Artifact:
    data = stages.planner.config.dataset(stages.dataset)
    return stages.planner.add(
        "compare_categories",
        stages.categories.about,
        encoder=True,
        inputs={"graph": stages.planner.graph(stages.dataset), "categories": stages.categories},
        settings={"known": data.known, "class_names": data.class_names},
    )


def _jobs(runs: list[Run]) -> list[dict[str, Any]]:
    """Every artifact behind the runs, upstream first, named after the first run that needs it."""
    jobs: dict[str, dict[str, Any]] = {}

    def visit(artifact: Artifact, run: Run) -> None:
        if artifact.key not in jobs:
            for upstream in artifact.inputs.values():
                visit(upstream, run)
            jobs[artifact.key] = {
                "dataset": run.columns["dataset"],
                "stage": artifact.stage,
                "llm": run.columns["llm"] if "llm" in artifact.context else None,
                "price": artifact.context.get("llm", {}).get("price"),
                "artifact": artifact,
            }

    for run in runs:
        visit(run.metrics, run)
    return list(jobs.values())
