"""Detection metrics, in percent. Nodes with equal scores always fall on one side of a threshold."""

import numpy as np

from straynode.errors import InputError


def detection_metrics(
    score: np.ndarray, predicted: np.ndarray, labels: np.ndarray
) -> dict[str, float]:
    """Each array has an entry per test node. A label of -1 marks a node of an unknown class.

    `aupr` is the average precision with unknown nodes positive, and `aupr_known` with known ones.
    `fpr95` is the share of unknown nodes that pass the strictest threshold that keeps 95% of the
    known ones, as in GNNSAFE. OpenOOD's figure of that name swaps the two roles.
    """
    known = labels >= 0
    kept, passed = _counts_above(-np.asarray(score, float), known)
    return {
        "auroc": auroc(score, ~known),
        "aupr": _average_precision(*_counts_above(score, ~known)),
        "aupr_known": _average_precision(kept, passed),
        "fpr95": float(100 * passed[np.argmax(100 * kept >= 95 * kept[-1])] / passed[-1]),
        "id_accuracy": float(100 * np.mean(predicted[known] == labels[known])),
    }


def auroc(score: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive outscores a negative, in percent. A tie counts half."""
    hits, misses = _counts_above(score, np.asarray(positive, bool))
    return float(100 * np.trapezoid(np.r_[0, hits], np.r_[0, misses]) / (hits[-1] * misses[-1]))


def _average_precision(hits: np.ndarray, misses: np.ndarray) -> float:
    return float(100 * np.sum(np.diff(hits, prepend=0) * hits / (hits + misses)) / hits[-1])


def _counts_above(score: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Positives and negatives at or above each distinct score, from the highest down."""
    if np.shape(score) != positive.shape:
        raise InputError(f"scores of shape {np.shape(score)} for {len(positive)} test nodes")
    if bad := np.count_nonzero(~np.isfinite(score)):
        raise InputError(f"{bad} of {len(positive)} scores are not finite")
    if positive.all() or not positive.any():
        raise InputError("the metrics need test nodes of both kinds, known and unknown")
    levels, level = np.unique(score, return_inverse=True)
    hits, misses = (
        np.bincount(level[side], minlength=len(levels))[::-1].cumsum()
        for side in (positive, ~positive)
    )
    return hits, misses
