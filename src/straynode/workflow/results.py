"""Plans results/, the readable view of the store, from one part for each task."""

from collections.abc import Sequence
from pathlib import Path

from straynode.store.plan import Artifact
from straynode.workflow.detection import plan_detection
from straynode.workflow.planner import Planner
from straynode.workflow.results_view import Part, plan_view

RESULTS = Path("results")


def plan_results(planner: Planner) -> Artifact | None:
    parts: list[Part] = []
    if planner.config.detection is not None:
        parts += _detection_parts(planner)
    if not parts:
        return None
    return plan_view(planner, RESULTS, "straynode results", parts, shown="tables")


def _detection_parts(planner: Planner) -> Sequence[Part]:
    assert planner.config.detection is not None
    runs = plan_detection(planner, planner.config.detection)
    rows = [run.columns | {"metrics": run.metrics} for run in runs]
    return [Part("straynode.report.detection", {"runs": rows}, outputs=["detection.tsv"])]
