"""Turns a method's scores into p-values, and its outputs into confidences."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_ndtr, log_softmax, ndtri, ndtri_exp, softmax
from scipy.stats import mannwhitneyu

from straynode.detect.recipe import Attempt, Evidence
from straynode.detect.ridge import one_hot
from straynode.detect.sampling import RANDOM, SELECTED, UNCHECKED

FEWEST_AUDITED = 40
# Audited nodes join the held-out labels unless they score higher with this p-value.
CONTRADICTS = 0.1
# Where the labels are too few to check, or a quota, their p-values count this much more.
CAUTION = 2.0


@dataclass(frozen=True, eq=False)
class Calibration:
    """A node's p-value is `caution` times its rank among `known`, or its rank in the `crowd`.

    The lower one counts. The crowd is unlabelled, so its unknown nodes only make that rank
    cautious. Both have a sorted row for each standing.
    """

    known: np.ndarray
    crowd: np.ndarray
    caution: float = 1
    sharpness: float = 1

    @classmethod
    def of(cls, attempt: Attempt, labels: np.ndarray, audited: np.ndarray) -> Self:
        known, crowd, caution = attempt.held_scores, attempt.crowd_scores, 1.0
        is_audited, kind = np.isin(attempt.held, audited), attempt.sampling.kind
        is_trusted = kind in (RANDOM, UNCHECKED)
        if is_audited.sum() >= FEWEST_AUDITED and (
            not is_trusted or _differ(known[-1], is_audited)
        ):
            known = known[:, is_audited]
        elif is_trusted:
            crowd = crowd[:, :0]
        else:
            caution = math.inf if kind == SELECTED else CAUTION
        sharpness = _sharpness(attempt.held_outputs, labels[attempt.held])
        return cls(np.sort(known), np.sort(crowd), caution, sharpness)

    @property
    def smallest_p(self) -> float:
        return min(self.caution / (self.known.shape[1] + 1), 1 / (self.crowd.shape[1] + 1))

    def rank(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """p-values, and the same ranks on a normal scale, with no ties."""
        p_values, normal = np.ones((2, len(evidence.score)))
        standings = np.broadcast_to(evidence.standing, p_values.shape)
        for standing in np.unique(standings):
            rows = standings == standing
            scores = evidence.score[rows]
            p, z = _ranked(scores, self.known[standing])
            if self.crowd.size:
                among = _ranked(scores, self.crowd[standing])
                cautious = -ndtri_exp((log_ndtr(-z) + np.log(self.caution)).clip(max=0))
                p, z = np.minimum(self.caution * p, among[0]), np.maximum(cautious, among[1])
            p_values[rows], normal[rows] = p, z
        return p_values, normal

    def chances(self, outputs: np.ndarray) -> np.ndarray:
        """Of each class, given that the node is of one of them."""
        return softmax(self.sharpness * outputs.astype(float), axis=1)


def normal_quantiles(count: int) -> np.ndarray:
    """Where `count` known nodes stand on the scale of `conformal.calibrate`."""
    return ndtri(np.arange(2, count + 2) / (count + 2))


def _ranked(scores: np.ndarray, reference: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = len(reference)
    p_values = (1 + count - reference.searchsorted(scores)) / (1 + count)
    beyond = (scores - scores.clip(reference[0], reference[-1])) / (reference.std() or 1)
    within = np.interp(scores, reference, ndtri(np.arange(1, count + 1) / (count + 1)))
    return p_values, within + np.arcsinh(beyond)


def _differ(scores: np.ndarray, is_audited: np.ndarray) -> bool:
    if is_audited.all():
        return True
    test = mannwhitneyu(scores[is_audited], scores[~is_audited], alternative="greater")
    return bool(test.pvalue < CONTRADICTS)


def _sharpness(outputs: np.ndarray, labels: np.ndarray) -> float:
    """Temperature scaling (Guo et al., 2017), as if one more held-out node had been missed."""
    count, classes = outputs.shape
    targets = one_hot(labels, classes) * count / (count + 1) + 1 / (count + 1) / classes
    scale = 1 / (float(outputs.std()) or 1)

    def loss(exponent: float) -> float:
        return -float(np.vdot(targets, log_softmax(np.exp(exponent) * scale * outputs, axis=1)))

    return float(np.exp(minimize_scalar(loss, bounds=(-5, 5), method="bounded").x) * scale)
