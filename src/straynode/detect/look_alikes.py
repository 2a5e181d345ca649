"""Keeps nodes that resemble a class with very few labels from being flagged.

Held-out labels say nothing of how such a class scores. So a node's distance to its labels is ranked
among the distances within other classes, and that rank is the least p-value that the node gets.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from straynode.encode.cosine import cosines
from straynode.encode.rows import Matrix
from straynode.files import Arrays
from straynode.graph.model import UNLABELLED

FEW, MOST_PAIRS = 3, 2_000


@dataclass(frozen=True, eq=False)
class LookAlikes:
    """`few` has the vectors of each class with few labels. `usual` are cosines within classes."""

    few: dict[int, np.ndarray]
    usual: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, features: np.ndarray, originals: np.ndarray) -> Self:
        """`labels` are those of the nodes `originals`."""
        order = np.argsort(labels, kind="stable")[np.count_nonzero(labels == UNLABELLED) :]
        labels, nodes = labels[order], originals[order]
        classes, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
        pairs = np.flatnonzero(labels[1:] == labels[:-1])[:: 1 + len(nodes) // MOST_PAIRS]
        spans = zip(classes.tolist(), firsts, sizes, strict=True)
        # Where no class has more, few labels are what the held-out ones stand for.
        most = FEW if sizes.max(initial=0) > 2 * FEW else 1
        few = {index: features[nodes[at : at + size]] for index, at, size in spans if size <= most}
        pairs = pairs if few else pairs[:0]
        return cls(few, np.sort(cosines(features[nodes[pairs]], features[nodes[pairs + 1]])))

    def spared(self, found: Arrays, features: Matrix) -> Arrays:
        """The findings, where a node that is predicted as such a class gets the higher p-value."""
        if not self.few:
            return found
        p_values, scores = (found[name].copy() for name in ("p_value", "score"))
        for index, vectors in self.few.items():
            rows = np.flatnonzero(found["predicted"] == index)
            ranks = 1 + self.usual.searchsorted((features[rows] @ vectors.T).max(axis=1), "right")
            # The chance that a member of the class is this far from each of its labels.
            chances = (ranks / (2 + len(self.usual))) ** len(vectors)
            higher = chances > p_values[rows]
            p_values[rows[higher]], scores[rows[higher]] = chances[higher], -ndtri(chances[higher])
        return found | {"p_value": p_values, "score": scores}
