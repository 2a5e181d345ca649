"""A classifier that takes a verdict in at once, and predicts a class from one example.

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

from straynode.detect.space import text_points, whitened
from straynode.encode.cosine import unit
from straynode.graph.matrices import scaled
from straynode.graph.model import UNLABELLED

# Beside a class's index and UNLABELLED, a node's label may be one of these verdicts.
OTHER, SKIPPED = -2, -3
NO_CLASS = -1

NEIGHBOURS, CLOSEST = 15, 5
# A neighbour whose cosine is this much below the nearest one's counts 1 / e as much.
FALL_OFF = 0.15
HUB_POWER, MOST_LINK_SHARE = 0.4, 0.8
RIDGE_PENALTY = 1.5
DIFFUSION_STEPS, DIFFUSION_DECAY = 5, 0.7
# A class's name counts as this many labels, shared by that many nodes that fit it best.
NAME_WEIGHT, NAME_NODES = 2, 10
# A weight for the first round, and one for the others. `scarce` evidence is divided by the root of the class's label count.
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

Evidence = dict[str, np.ndarray | float]


@dataclass(frozen=True, eq=False)
class Beliefs:
    """What `labels` teach. `chances` has a row for each node and a column for each class.

    What a row lacks to 1 is the chance of `(other)`, and `unseen`, that of a class which has no
    label yet. With no class, `predicted` is `NO_CLASS`; with one, `runner_up` is.
    """

    labels: np.ndarray
    chances: np.ndarray
    unseen: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray
    runner_up: np.ndarray


class Learner:
    """Building one is the slow part, and depends on no label: keep it until nodes are added.

    `originals` has the first node with each node's text. `closeness` is the usual cosine of a point
    with its nearest few, and `isolation` what each node's lacks to that.
    """

    def __init__(self, features: np.ndarray, adjacency: csr_array, texts: list[str]) -> None:
        self.features, self.points = features, text_points(texts, features)
        first: dict[str, int] = {}
        self.originals = np.array([first.setdefault(text, at) for at, text in enumerate(texts)])
        self.by_text, closeness = _similar_texts(self.points)
        self.closeness = max(float(closeness.mean()), 0.01)
        self.isolation = (closeness.mean() - closeness)[:, None]
        self.degrees = adjacency.sum(axis=1)
        damped = scaled(adjacency, np.ones_like(self.degrees), self.degrees.clip(1) ** -HUB_POWER)
        self.by_links = _averaging(damped)

    def learn(self, labels: np.ndarray, classes: int, names: np.ndarray | None = None) -> Beliefs:
        """`names` holds each class's embedded name, which stands in until it has examples."""
        examples = np.zeros((len(labels), classes + 1), np.float32)
        examples[labels >= 0, labels[labels >= 0]] = 1
        examples[labels == OTHER, classes] = 1
        if names is not None:
            examples[:, :classes] += self._named(names, labels == UNLABELLED)
        chances = np.zeros((len(labels), classes + 2), np.float32)
        if len(taught := np.flatnonzero(examples.any(axis=0))):
            settled = (labels >= 0) | (labels == OTHER)
            chances[:, [*taught, -1]] = _Lesson(self, examples[:, taught], settled).chances()
        else:
            chances[:, -1] = 1
        chances, unseen = chances[:, :classes], chances[:, -1]
        first, second = _likeliest(chances), chances.copy()
        np.put_along_axis(second, first.clip(0)[:, None][:, :classes], 0, axis=1)
        confidence = chances.max(axis=1, initial=0)
        return Beliefs(labels, chances, unseen, first, confidence, _likeliest(second))

    def link_shares(self, predicted: np.ndarray) -> np.ndarray:
        """For each node, how far its links are trusted: as far as they join nodes of one class."""
        if not (linked := self.degrees > 0).any():
            return np.zeros_like(self.degrees)
        votes = np.eye(predicted.max() + 1, dtype=np.float32)[predicted]
        by_chance = np.square(votes.mean(axis=0)).sum()
        links, texts = (
            (walk @ votes * votes).sum(axis=1) for walk in (self.by_links, self.by_text)
        )
        trust = (links[linked].mean() - by_chance) / max(texts.mean() - by_chance, 1e-3)
        return float(np.clip(trust, 0, 1)) * self.degrees / (self.degrees + 1)

    def in_context(self, nodes: np.ndarray, link_shares: np.ndarray) -> np.ndarray:
        """Unit vectors: each node's point, with its share of its neighbours' mean."""
        linked = self.by_links[nodes] @ self.points
        return unit(self.points[nodes] + link_shares[nodes, None] * linked)

    def _named(self, names: np.ndarray, free: np.ndarray) -> np.ndarray:
        """Shares of a label. A name that is the mean text says nothing, and gets none."""
        mean = self.features.mean(axis=0)
        directions = unit(names - mean).astype(np.float32)
        given = np.flatnonzero(np.square(directions).sum(axis=1) > 0.5)
        shares, nodes = np.zeros((len(free), len(names)), np.float32), np.flatnonzero(free)
        if not len(given) or not len(nodes):
            return shares
        fits = self.features[nodes] @ directions[given].T
        fits -= fits.mean(axis=0)
        # What all names have in common says nothing of any one.
        fits -= fits.sum(axis=1, keepdims=True) / (len(given) + 1)
        count = int(np.clip(len(nodes) // (4 * len(names)), 1, NAME_NODES))
        best = np.argsort(-fits, axis=0, kind="stable")[:count]
        shares[nodes[best], given] = min(NAME_WEIGHT / count, 1)
        return shares


@dataclass(frozen=True, eq=False)
class _Lesson:
    """`examples` has each node's share in each class's labels. A `settled` node's class is sure."""

    learner: Learner
    examples: np.ndarray
    settled: np.ndarray

    def chances(self) -> np.ndarray:
        """A column for each class, and a last one for all that have no label."""
        known = np.pad(self.examples, ((0, 0), (0, 1)))
        chances, points = known, self.learner.points
        for turn in range(ROUNDS):
            believed = np.where(self.settled[:, None], known, chances)
            if turn == 1:
                points = whitened(points, _likeliest(believed[:, :-1], at_least=0.5), SHRINKAGE)
            for_classes, for_none = self._evidence(believed, points)
            logits = (
                _weighed(FOR_A_CLASS, for_classes, turn),
                _weighed(FOR_NO_CLASS, for_none, turn),
            )
            chances = softmax(np.hstack(logits), axis=1)
        return chances

    def _evidence(self, believed: np.ndarray, points: np.ndarray) -> tuple[Evidence, Evidence]:
        members, scarce = believed[:, :-1], self._counts**-0.5
        centre = _closeness(points, np.square(members) + self.examples)
        tightness = (centre * members).sum(axis=0) / members.sum(axis=0)
        trust = members.sum(axis=0) / (members.sum(axis=0) + 3)
        nearby = np.log(self._walk @ (self._walk @ believed) + 0.01)
        linked = self.learner.by_links @ (centre + self.learner.by_links @ centre) / 2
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
            "isolation": self.learner.isolation,
            "unseen_nearby": nearby[:, -1:],
            "nearest_centre": centre.max(axis=1, keepdims=True),
        }

    @cached_property
    def _from_labels(self) -> Evidence:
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
            "isolation_scarce": self.learner.isolation * scarce,
        }

    @cached_property
    def _counts(self) -> np.ndarray:
        return self.examples.sum(axis=0)

    @cached_property
    def _ridge(self) -> np.ndarray:
        """One against the rest, with the examples of small classes counting for more."""
        nodes = np.flatnonzero(self.examples.any(axis=1))
        shares, points = self.examples[nodes], self.learner.points[nodes]
        weights = shares * np.sqrt(self._counts.max() / self._counts)
        gram = points.T @ (points * weights.sum(axis=1, keepdims=True))
        gram[np.diag_indices_from(gram)] += RIDGE_PENALTY * weights.sum() / shares.sum()
        return self.learner.points @ solve(gram, points.T @ weights, assume_a="pos")

    @cached_property
    def _link_shares(self) -> np.ndarray:
        return self.learner.link_shares(self._ridge.argmax(axis=1))

    @cached_property
    def _walk(self) -> csr_array:
        shares = MOST_LINK_SHARE * self._link_shares
        return scaled(self.learner.by_text, 1 - shares) + scaled(self.learner.by_links, shares)


def _weighed(weights: dict[str, tuple[float, ...]], evidence: Evidence, turn: int) -> np.ndarray:
    return np.asarray(sum(weights[name][min(turn, 1)] * value for name, value in evidence.items()))


def _closeness(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The cosine with each column's weighted centre, from which the point itself is taken out."""
    sums = weights.T @ points
    products = points @ sums.T
    squares = np.square(sums).sum(axis=1) - weights * (2 * products - weights)
    return (products - weights) / np.sqrt(squares.clip(1e-3))


def _likeliest(chances: np.ndarray, at_least: float = 0) -> np.ndarray:
    """Each row's largest column, or `NO_CLASS` if none is above `at_least`."""
    return np.pad(chances, ((0, 0), (1, 0)), constant_values=at_least).argmax(axis=1) - 1


def _similar_texts(points: np.ndarray) -> tuple[csr_array, np.ndarray]:
    """A walk to similar texts, and each node's mean cosine with its closest few."""
    from straynode.encode.similar import text_neighbours

    size = len(points)
    count = min(NEIGHBOURS, math.isqrt(size), size - 1)
    if not count:
        return csr_array((size, size), dtype=np.float32), np.zeros(size, np.float32)
    nearest = text_neighbours(points, count)
    cosines = np.column_stack([np.einsum("ij,ij->i", points, points[each]) for each in nearest.T])
    weights = np.exp((cosines - cosines[:, :1]) / FALL_OFF)
    steps = csr_array((weights.ravel(), nearest.ravel(), count * np.arange(size + 1)), (size, size))
    return _averaging(steps + steps.T), cosines[:, :CLOSEST].mean(axis=1)


def _averaging(matrix: csr_array) -> csr_array:
    return scaled(matrix, 1 / matrix.sum(axis=1).clip(1e-12))
