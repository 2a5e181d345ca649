"""A run's accuracy and cost."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from straynode.files import Arrays
from straynode.research.shift.answers import USAGE
from straynode.research.shift.task import NOT_ASKED
from straynode.research.shifts import ShiftSplit


def accuracy(
    predicted: np.ndarray, truth: np.ndarray, nodes: np.ndarray | slice = slice(None)
) -> float | None:
    """The percentage right among those of `nodes` that were asked about, if any were."""
    asked = predicted[nodes] != NOT_ASKED
    right = (predicted[nodes] == truth[nodes])[asked]
    return 100 * float(right.mean()) if asked.any() else None


def measure(predictions: Sequence[Arrays], split: ShiftSplit, truth: np.ndarray) -> dict[str, Any]:
    """`predictions` has one entry with `predicted` classes, or several with `logits` to average."""
    first = predictions[0]
    if "logits" in first:
        predicted = np.mean([part["logits"] for part in predictions], axis=0).argmax(axis=1)
    else:
        predicted = first["predicted"]
    metrics = {
        "test_nodes": int(np.count_nonzero(predicted[split.ood_test] != NOT_ASKED)),
        "id_accuracy": accuracy(predicted, truth, split.id_test),
        "ood_accuracy": accuracy(predicted, truth, split.ood_test),
    }
    if "annotations" in first:
        others = split.ood_test[first["annotations"][split.ood_test] == NOT_ASKED]
        metrics["ood_accuracy_unannotated"] = accuracy(predicted, truth, others)
        metrics["annotation_accuracy"] = accuracy(first["annotations"], truth)
    return metrics


def total_usage(usages: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """What a run's steps used together. A total is None if any step's part is unknown."""
    total = {name: value for usage in usages for name, value in usage.items()}
    for name in USAGE:
        parts = [usage[name] for usage in usages]
        total[name] = None if None in parts else sum(parts)
    return total
