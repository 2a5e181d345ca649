"""Weighs what speaks for each class at each node.

A softmax over the classes and one more column, for all classes that have no label yet, weighs a few
kinds of evidence. It runs for some rounds, in which each class's centre moves to the nodes that are
predicted as it, and each node hears what its neighbours are taken for. The weights were fitted on
review sessions simulated on public data sets, with small classes counting for more.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve
from scipy.sparse import csr_array
from scipy.special import softmax

from straynode.detect.space import centre_cosines, whitened
from straynode.graph.matrices import scaled
from straynode.project.layout import Layout
from straynode.project.mentions import name_terms

MOST_LINK_SHARE = 0.8
RIDGE_PENALTY = 1.5
DIFFUSION_STEPS, DIFFUSION_DECAY = 5, 0.7
# A weight for each round.
FOR_A_CLASS = {
    "ridge": (0.88, 0.56, 0.93),
    "ridge_nearby": (1.0, -1.12, -0.63),
    "labels_nearby": (1.39, 1.11, 1.46),
    "centre": (2.36, 3.99, 2.98),
    "centre_of_links": (1.05, -0.06, -0.26),
    "taken_for_nearby": (0.43, 1.03, 0.83),
    "tightness": (-1.07, -1.94, -1.59),
    "labels": (1.31, -0.39, -0.19),
    "members": (0.0, 0.4, 0.29),
    "name_words": (0.71, 0.53, 0.52),
    "name_meaning": (0.12, -0.0, 0.05),
    "name_trust": (0.52, 0.25, 0.25),
    "name_lead": (-0.51, -0.06, -0.17),
}
# These are added, divided by the root of the class's label count.
FOR_A_SCARCE_CLASS = {
    "constant": (6.56, 2.12, 1.9),
    "isolation": (7.79, 4.97, 4.87),
    "ridge_nearby": (8.15, -1.44, -0.87),
    "labels_nearby": (5.88, 1.96, 2.56),
    "centre_of_links": (2.58, 3.0, 2.66),
    "taken_for_nearby": (0.31, 0.16, 0.25),
    "members": (2.53, -0.67, -0.4),
    "name_words": (-0.5, -0.35, -0.35),
    "name_meaning": (0.81, 0.16, 0.21),
    "name_trust": (1.07, -0.67, -0.38),
    "name_lead": (-0.63, 0.12, 0.02),
}
FOR_NO_CLASS = {
    "constant": (1.12, 0.37, 0.49),
    "classes": (0.96, 0.22, 0.23),
    "isolation": (2.78, 2.21, 2.34),
    "unseen_nearby": (0.0, 1.3, 1.1),
    "nearest_centre": (2.39, 2.13, 1.87),
}
ROUNDS, SHRINKAGE = 3, 1

Terms = Mapping[str, np.ndarray | float]


@dataclass(frozen=True, eq=False)
class Evidence:
    """`examples` has each node's share in each class's labels. A `settled` node's class is sure.

    `names` has one for each class, which may be empty.
    """

    layout: Layout
    examples: np.ndarray
    settled: np.ndarray
    names: list[str]

    def chances(self) -> np.ndarray:
        """A column for each class, and a last one for all that have no label."""
        known = np.pad(self.examples, ((0, 0), (0, 1)))
        chances, points = known, self.layout.points
        for turn in range(ROUNDS):
            believed = np.where(self.settled[:, None], known, chances)
            if turn == 1:
                points = whitened(points, likeliest(believed[:, :-1], at_least=0.5), SHRINKAGE)
            for_classes, for_none = self._terms(believed, points)
            scarce = _weighed(FOR_A_SCARCE_CLASS, for_classes, turn) / np.sqrt(self._counts)
            logits = (
                _weighed(FOR_A_CLASS, for_classes, turn) + scarce,
                _weighed(FOR_NO_CLASS, for_none, turn),
            )
            chances = softmax(np.hstack(logits), axis=1)
        return chances

    def _terms(self, believed: np.ndarray, points: np.ndarray) -> tuple[Terms, Terms]:
        members = believed[:, :-1]
        weights = np.square(members) * self.layout.weights + self.examples
        centre = centre_cosines(points, weights.T @ points, weights)
        members = members * self.layout.weights
        tightness = (centre * members).sum(axis=0) / members.sum(axis=0)
        trust = members.sum(axis=0) / (members.sum(axis=0) + 3)
        nearby = np.log(self._walk @ (self._walk @ believed) + 0.01)
        linked = self.layout.by_links @ (centre + self.layout.by_links @ centre) / 2
        for_classes = {
            **self._from_labels,
            "centre": centre,
            "centre_of_links": self._link_shares[:, None] * (linked - centre),
            "taken_for_nearby": nearby[:, :-1],
            "members": np.log(members.sum(axis=0)),
            "tightness": trust * tightness + (1 - trust) * np.median(tightness),
        }
        return for_classes, {
            "constant": 1.0,
            "classes": math.log(len(self._counts)),
            "isolation": self.layout.isolation,
            "unseen_nearby": nearby[:, -1:],
            "nearest_centre": centre.max(axis=1, keepdims=True),
        }

    @cached_property
    def _from_labels(self) -> Terms:
        spread, reached = self.examples, np.zeros_like(self.examples)
        for step in range(DIFFUSION_STEPS):
            spread = self._walk @ spread
            reached += DIFFUSION_DECAY**step * spread
        return {
            **name_terms(self.layout, self.names, self.examples * self.settled[:, None]),
            "constant": 1.0,
            "ridge": self._ridge,
            "ridge_nearby": self._walk @ self._ridge,
            "labels_nearby": np.sqrt(reached),
            "labels": np.log(self._counts),
            "isolation": self.layout.isolation,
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


def _weighed(weights: Mapping[str, tuple[float, ...]], terms: Terms, turn: int) -> np.ndarray:
    return np.asarray(sum(by_round[turn] * terms[name] for name, by_round in weights.items()))


def likeliest(chances: np.ndarray, at_least: float = 0) -> np.ndarray:
    """Each row's largest column, or -1 if none is above `at_least`."""
    return np.pad(chances, ((0, 0), (1, 0)), constant_values=at_least).argmax(axis=1) - 1


def runner_up(chances: np.ndarray) -> np.ndarray:
    is_first = np.arange(chances.shape[1]) == likeliest(chances)[:, None]
    return likeliest(np.where(is_first, 0, chances))
