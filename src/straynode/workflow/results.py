"""What results/ and the experiments' folders in it show."""

from dataclasses import replace
from typing import Any

from straynode.config import Config, Detection
from straynode.errors import InputError
from straynode.store.plan import Artifact
from straynode.workflow.detection import Run, detection_runs
from straynode.workflow.experiments import describe_dataset, describe_run, experiment_part
from straynode.workflow.reports import RESULTS, Part, Report, Shelf
from straynode.workflow.shift import shift_part

MODULES = "straynode.research.report"


def listed_reports(config: Config) -> list[str]:
    """`results`, and the experiments that the config lists."""
    if not (config.detection or config.shift or config.flag):
        raise InputError(
            "the config asks for nothing: add a `detection`, `shift` or `flag` section"
        )
    experiments = config.detection.experiments if config.detection else []
    return [*dict.fromkeys(experiments), *(["results"] if config.detection or config.shift else [])]


def report_named(config: Config, name: str) -> Report:
    if name == "results":
        return Report(config, parts=_results, tables="tables")
    return Report(
        config,
        parts=lambda shelf: [experiment_part(shelf, name)],
        folder=RESULTS / name,
        title="An experiment of the LLMGuard paper",
    )


def _results(shelf: Shelf) -> list[Part]:
    parts = []
    if detection := shelf.config.detection:
        parts += _detection_parts(shelf, detection)
        names = dict.fromkeys(detection.experiments)
        parts += [replace(experiment_part(shelf, name), files=False) for name in names]
    if shift := shelf.config.shift:
        parts.append(shift_part(shelf, shift))
    return parts


def _detection_parts(shelf: Shelf, detection: Detection) -> list[Part]:
    runs = detection_runs(shelf.config, detection, shelf.sources)
    described = [describe_run(shelf, run) for run in runs]
    datasets = [describe_dataset(shelf.config, name) for name in dict.fromkeys(detection.datasets)]
    arguments = {"runs": described, "datasets": datasets}
    parts = [Part(f"{MODULES}.detection", arguments, outputs=["detection.tsv"])]
    if sets := _outlier_sets(shelf, runs):
        parts.append(Part(f"{MODULES}.synthesized", {"sets": sets}))
    return [*parts, Part(f"{MODULES}.effort", {"jobs": _jobs(described)})]


def _outlier_sets(shelf: Shelf, runs: list[Run]) -> list[dict[str, Any]]:
    sets: dict[tuple[Any, ...], dict[str, Any]] = {}
    for run in filter(lambda run: run.writes_outliers, runs):
        names = {"dataset": run.dataset, "regime": run.regime, "llm": run.llm}
        found = shelf.take(run, "outliers", "resemblance", "edges")
        item = sets.setdefault((*names.values(), found["outliers"].key), names | found)
        item["edges"] = item["edges"] or found["edges"]
    return list(sets.values())


def _jobs(runs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Every artifact behind the runs, upstream first, named after the first run that needs it."""
    jobs: dict[str, dict[str, Any]] = {}

    def visit(artifact: Artifact, run: dict[str, Any]) -> None:
        if artifact.key not in jobs:
            for upstream in artifact.inputs.values():
                visit(upstream, run)
            jobs[artifact.key] = {
                "dataset": run["dataset"],
                "stage": artifact.stage,
                "llm": run["llm"] if "llm" in artifact.context else None,
                "price": artifact.context.get("llm", {}).get("price"),
                "artifact": artifact,
            }

    for run in runs:
        visit(run["metrics"], run)
    return list(jobs.values())
