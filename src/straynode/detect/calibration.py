"""Turns a method's scores into p-values, and its outputs into confidences."""

from dataclasses import dataclass, field
from itertools import product
from typing import Self

import numpy as np
from scipy.special import log_ndtr, log_softmax, ndtri, ndtri_exp, softmax

from straynode.detect.algorithm import Attempt, Evidence
from straynode.detect.ridge import one_hot
from straynode.detect.sampling import QUOTA, SELECTED

FEWEST_AUDITED = 40
# Audited nodes join the held-out labels unless they score higher with this p-value.
CONTRADICTS = 0.1
# Where both ranks are used, the less trusted one is multiplied by this, so that taking the lower of
# the two adds few false alarms.
CAUTION = 2.0


@dataclass(frozen=True, eq=False)
class Calibration:
    """A node's p-value is its rank among `known` nodes or in the `crowd`, whichever is lower.

    The crowd is unlabelled, so its unknown nodes only make that rank cautious. Both have a sorted
    row for each standing (see `Evidence`). `cautions` has a factor for each of the two ranks, which
    is infinite for one that is not used. `sharpness` is the inverse of a softmax temperature.
    """

    known: np.ndarray
    crowd: np.ndarray
    cautions: np.ndarray = field(default_factory=lambda: np.array([1, np.inf]))
    sharpness: float = 1

    @classmethod
    def of(cls, attempt: Attempt, labels: np.ndarray, audited: np.ndarray) -> Self:
        known, crowd = attempt.held_scores, attempt.crowd_scores
        cautions = {SELECTED: (np.inf, 1), QUOTA: (CAUTION, 1)}.get(
            attempt.sampling.kind, (1, np.inf)
        )
        is_audited = np.isin(attempt.held, audited)
        if is_audited.sum() >= FEWEST_AUDITED and (
            cautions[0] > 1 or _differ(known[-1], is_audited)
        ):
            known, cautions = known[:, is_audited], (1, CAUTION)
        sharpness = _sharpness(attempt.held_outputs, labels[attempt.held])
        return cls(np.sort(known), np.sort(crowd), np.array(cautions, float), sharpness)

    @property
    def smallest_p(self) -> float:
        return min(caution / (scores.shape[1] + 1) for scores, caution in self._references)

    @property
    def uses_crowd(self) -> bool:
        return bool(np.isfinite(self.cautions[1]))

    def rank(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """p-values, and the same ranks on a normal scale, with no ties."""
        p_values, normal = np.ones(len(evidence.score)), np.full(len(evidence.score), -np.inf)
        standings = np.broadcast_to(evidence.standing, p_values.shape)
        for standing, (scores, caution) in product(np.unique(standings), self._references):
            rows = standings == standing
            p, z = _ranked(evidence.score[rows], scores[standing])
            if caution > 1:
                z = -ndtri_exp((log_ndtr(-z) + np.log(caution)).clip(max=0))
            p_values[rows] = np.minimum(p_values[rows], caution * p)
            normal[rows] = np.maximum(normal[rows], z)
        return p_values, normal

    @property
    def _references(self) -> list[tuple[np.ndarray, float]]:
        pairs = zip((self.known, self.crowd), self.cautions.tolist(), strict=True)
        return [(scores, caution) for scores, caution in pairs if scores.size and caution < np.inf]

    def chances(self, outputs: np.ndarray) -> np.ndarray:
        """Of each class, given that the node is of one of them."""
        return softmax(self.sharpness * outputs.astype(float), axis=1)


def normal_quantiles(count: int) -> np.ndarray:
    """Where `count` known nodes stand on the scale of `conformal.cross_conformal`."""
    return ndtri(np.arange(2, count + 2) / (count + 2))


def _ranked(scores: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = len(reference)
    p_values = (1 + count - reference.searchsorted(scores)) / (1 + count)
    beyond = (scores - scores.clip(reference[0], reference[-1])) / (reference.std() or 1)
    within = np.interp(scores, reference, ndtri(np.arange(1, count + 1) / (count + 1)))
    return p_values, within + np.arcsinh(beyond)


def _differ(scores: np.ndarray, is_audited: np.ndarray) -> bool:
    from scipy.stats import mannwhitneyu

    if is_audited.all():
        return True
    test = mannwhitneyu(scores[is_audited], scores[~is_audited], alternative="greater")
    return bool(test.pvalue < CONTRADICTS)


def _sharpness(outputs: np.ndarray, labels: np.ndarray) -> float:
    """Temperature scaling (Guo et al., 2017), as if one more held-out node had been missed."""
    from scipy.optimize import minimize_scalar

    count, classes = outputs.shape
    targets = one_hot(labels, classes) * count / (count + 1) + 1 / (count + 1) / classes
    scale = 1 / (float(outputs.std()) or 1)

    def loss(exponent: float) -> float:
        return -float(np.vdot(targets, log_softmax(np.exp(exponent) * scale * outputs, axis=1)))

    return float(np.exp(minimize_scalar(loss, bounds=(-5, 5), method="bounded").x) * scale)
