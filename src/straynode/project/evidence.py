"""Weighs what speaks for each class at each node.

A softmax over the classes and one more column, for all classes that have no label yet, weighs a few
kinds of evidence. It runs for some rounds, in which each class's centre moves to the nodes that are
predicted as it, and each node hears what its neighbours are taken for. The weights were fitted on
review sessions simulated on public data sets, with small classes counting for more.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.special import softmax

from straynode.detect.space import centre_cosines, whitened
from straynode.graph.matrices import scaled
from straynode.project.layout import Layout

MOST_LINK_SHARE = 0.8
RIDGE_PENALTY = 1.5
DIFFUSION_STEPS, DIFFUSION_DECAY = 5, 0.7
# A weight for the first round, and one for the others. `scarce` evidence is divided by the
# root of the class's label count.
FOR_A_CLASS = {
    "ridge": (1.14, 0.98),
    "ridge_nearby": (0.07, -2.89),
    "ridge_nearby_scarce": (14.92, 2.76),
    "labels_nearby": (2.33, 0.78),
    "centre": (4.45, 5.04),
    "centre_of_links": (3.12, 1.15),
    "taken_for_nearby": (0.09, 1.38),
    "taken_for_nearby_scarce": (1.32, -0.58),
    "tightness": (-2.62, -2.41),
    "labels": (0.49, -0.14),
    "scarce": (5.11, -2.1),
    "isolation_scarce": (6.63, 4.24),
}
FOR_NO_CLASS = {
    "constant": (-2.36, -0.98),
    "classes": (1.15, 0.27),
    "isolation": (2.52, 1.96),
    "unseen_nearby": (0.0, 1.52),
    "nearest_centre": (0.24, 1.83),
}
ROUNDS, SHRINKAGE = 3, 1

Terms = dict[str, np.ndarray | float]


@dataclass(frozen=True, eq=False)
class Evidence:
    """`examples` has each node's share in each class's labels. A `settled` node's class is sure."""

    layout: Layout
    examples: np.ndarray
    settled: np.ndarray

    def chances(self) -> np.ndarray:
        """A column for each class, and a last one for all that have no label."""
        known = np.pad(self.examples, ((0, 0), (0, 1)))
        chances, points = known, self.layout.points
        for turn in range(ROUNDS):
            believed = np.where(self.settled[:, None], known, chances)
            if turn == 1:
                points = whitened(points, likeliest(believed[:, :-1], at_least=0.5), SHRINKAGE)
            for_classes, for_none = self._terms(believed, points)
            logits = (
                _weighed(FOR_A_CLASS, for_classes, turn),
                _weighed(FOR_NO_CLASS, for_none, turn),
            )
            chances = softmax(np.hstack(logits), axis=1)
        return chances

    def _terms(self, believed: np.ndarray, points: np.ndarray) -> tuple[Terms, Terms]:
        members, scarce = believed[:, :-1], self._counts**-0.5
        weights = np.square(members) * self.layout.weights + self.examples
        centre = centre_cosines(points, weights.T @ points, weights)
        members = members * self.layout.weights
        tightness = (centre * members).sum(axis=0) / members.sum(axis=0)
        trust = members.sum(axis=0) / (members.sum(axis=0) + 3)
        nearby = np.log(self._walk @ (self._walk @ believed) + 0.01)
        linked = self.layout.by_links @ (centre + self.layout.by_links @ centre) / 2
        for_classes = self._from_labels | {
            "centre": centre,
            "centre_of_links": self._link_shares[:, None] * (linked - centre),
            "taken_for_nearby": nearby[:, :-1],
            "taken_for_nearby_scarce": nearby[:, :-1] * scarce,
            "tightness": trust * tightness + (1 - trust) * np.median(tightness),
        }
        return for_classes, {
            "constant": 1.0,
            "classes": math.log(len(scarce)),
            "isolation": self.layout.isolation,
            "unseen_nearby": nearby[:, -1:],
            "nearest_centre": centre.max(axis=1, keepdims=True),
        }

    @cached_property
    def _from_labels(self) -> Terms:
        spread, reached, scarce = self.examples, np.zeros_like(self.examples), self._counts**-0.5
        for step in range(DIFFUSION_STEPS):
            spread = self._walk @ spread
            reached += DIFFUSION_DECAY**step * spread
        return {
            "ridge": self._ridge,
            "ridge_nearby": (nearby := self._walk @ self._ridge),
            "ridge_nearby_scarce": nearby * scarce,
            "labels_nearby": np.sqrt(reached),
            "labels": np.log(self._counts),
            "scarce": scarce,
            "isolation_scarce": self.layout.isolation * scarce,
        }

    @cached_property
    def _counts(self) -> np.ndarray:
        return self.examples.sum(axis=0)

    @cached_property
    def _ridge(self) -> np.ndarray:
        """One against the rest, with the examples of small classes counting for more."""
        nodes = np.flatnonzero(self.examples.any(axis=1))
        shares, points = self.examples[nodes], self.layout.points[nodes]
        weights = shares * np.sqrt(self._counts.max() / self._counts)
        gram = points.T @ (points * weights.sum(axis=1, keepdims=True))
        gram[np.diag_indices_from(gram)] += RIDGE_PENALTY * weights.sum() / shares.sum()
        return self.layout.points @ solve(gram, points.T @ weights, assume_a="pos")

    @cached_property
    def _link_shares(self) -> np.ndarray:
        return self.layout.link_shares(self._ridge.argmax(axis=1))

    @cached_property
    def _walk(self) -> csr_array:
        shares = MOST_LINK_SHARE * self._link_shares
        return scaled(self.layout.by_text, 1 - shares) + scaled(self.layout.by_links, shares)


def _weighed(weights: dict[str, tuple[float, float]], terms: Terms, turn: int) -> np.ndarray:
    return np.asarray(sum(weights[name][min(turn, 1)] * value for name, value in terms.items()))


def likeliest(chances: np.ndarray, at_least: float = 0) -> np.ndarray:
    """Each row's largest column, or -1 if none is above `at_least`."""
    return np.pad(chances, ((0, 0), (1, 0)), constant_values=at_least).argmax(axis=1) - 1
