"""How many nodes an annotator asks about. `straynode plan` needs this without loading torch."""

from collections.abc import Mapping
from typing import Any

from straynode.research.shift.task import ShiftTask


def annotation_budget(task: ShiftTask, method: str, settings: Mapping[str, Any]) -> int:
    """How many nodes `method` has annotated. `settings` are the config's `shift.annotators`."""
    if method == "llmttt":
        return max(1, int(settings["llmttt_share"] * len(task.split.ood_test)))
    return settings["llmgnn_per_class"] * len(task.graph.classes)
