"""Where the nodes lie and which are near each other, whatever their labels."""

import math

import numpy as np
from scipy.sparse import csr_array

from straynode.detect.space import text_points
from straynode.detect.wording import word_presence
from straynode.encode.cosine import unit
from straynode.encode.similar import text_neighbours
from straynode.graph.matrices import scaled

NEIGHBOURS, CLOSEST = 15, 5
# A neighbour whose cosine is this much below the nearest one's counts 1 / e as much.
FALL_OFF = 0.15
HUB_POWER = 0.4


class Layout:
    """`by_text` and `by_links` average over a node's similar texts, and over its neighbours.

    `originals` has the first node with each node's text, and copies share one unit of `weights`.
    `closeness` is the usual cosine of a point with its nearest few, and `isolation` what each
    node's lacks to that. `words` has a column for each word, with ones at the texts that have it.
    """

    def __init__(
        self,
        features: np.ndarray,
        adjacency: csr_array,
        texts: list[str],
        points: np.ndarray | None = None,
    ) -> None:
        # Users who bring their own vectors need not have texts.
        keys = (
            text.strip() or vector.tobytes() for text, vector in zip(texts, features, strict=True)
        )
        first: dict[str | bytes, int] = {}
        self.originals = np.array([first.setdefault(key, node) for node, key in enumerate(keys)])
        copies = np.bincount(self.originals)[self.originals]
        self.weights = (1 / copies[:, None]).astype(np.float32)
        self.is_blank = np.array([not text.strip() for text in texts]) & (copies > 1)

        self.degrees = adjacency.sum(axis=1)
        damped = scaled(adjacency, np.ones_like(self.degrees), self.degrees.clip(1) ** -HUB_POWER)
        self.by_links = _averaging(damped)
        self.features, self.points = (
            features,
            text_points(texts, features) if points is None else points,
        )
        self.mean_text = features.mean(axis=0)
        self.words = word_presence(texts).tocsc()
        self.points[self.is_blank] = 0
        self.points[self.is_blank] = unit(self.by_links[self.is_blank] @ self.points)
        self.by_text, closeness = _similar_texts(self.points)
        self.closeness = max(float(closeness.mean()), 0.01)
        self.isolation = (closeness.mean() - closeness)[:, None]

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


def _similar_texts(points: np.ndarray) -> tuple[csr_array, np.ndarray]:
    """A walk to similar texts, and each node's mean cosine with its closest few."""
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
