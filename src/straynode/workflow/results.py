"""Plans results/, the readable view of the store."""

from pathlib import Path

from straynode.store.plan import Artifact
from straynode.workflow.detection import plan_detection
from straynode.workflow.planner import Planner

RESULTS = Path("results")


def plan_results(planner: Planner) -> Artifact | None:
    if planner.config.detection is None:
        return None
    runs = plan_detection(planner, planner.config.detection)
    return planner.add(
        "publish_results",
        str(RESULTS),
        view=RESULTS,
        inputs={run.metrics.key: run.metrics for run in runs},
        settings={
            "detection": [{"columns": run.columns, "metrics": run.metrics.key} for run in runs]
        },
    )
