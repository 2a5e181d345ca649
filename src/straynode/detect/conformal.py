"""Conformal p-values, and the flags that they give at a stated error rate."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, ndtri

from straynode.detect.spec import Rate


def cross_conformal(
    scores: Sequence[np.ndarray], held_out: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Cross-conformal p-values (Vovk, 2015), and scores on one scale that rank as they do.

    Fold k's model gave `scores[k]` to the nodes in question and `held_out[k]` to its own held-out
    nodes. Of all n of those, let r score at least as high as a node does in their own fold. Then
    p = (1 + r) / (1 + n). The score is the normal quantile of 1 - p, so about N(0, 1) for a known
    node; the folds' mean score breaks its ties.
    """
    pooled = np.concatenate(held_out).astype(float)
    rivals = sum(
        len(held) - np.searchsorted(np.sort(held), score)
        for score, held in zip(scores, held_out, strict=True)
    )
    excess = (np.mean(scores, axis=0, dtype=float) - pooled.max()) / (pooled.std() or 1)
    tail = (rivals + expit(-excess.clip(-20, 200))) / (len(pooled) + 2)
    return (1 + np.asarray(rivals)) / (1 + len(pooled)), -ndtri(tail)


def flag(p_values: np.ndarray, rate: Rate) -> np.ndarray:
    """p <= the false-alarm rate; or Benjamini and Hochberg's step-up at fdr / `known_share`.

    Bates et al. (2023) show that the second holds its rate on one split's conformal p-values.
    """
    if rate.fdr is None or not len(p_values):
        return p_values <= rate.false_alarm_rate
    ordered = np.sort(p_values)
    bounds = rate.fdr / known_share(p_values) * np.arange(1, len(ordered) + 1) / len(ordered)
    return p_values <= ordered[ordered <= bounds.clip(max=0.5)].max(initial=0)


def known_share(p_values: np.ndarray) -> float:
    """Storey's (2002) estimate, which errs high: known nodes have p > 1/2 half of the time."""
    return 2 * (1 + np.count_nonzero(p_values > 0.5)) / len(p_values)
