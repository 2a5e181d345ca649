"""A class's only label is never held out, so nothing says how the rest of that class scores.

Two texts of one class stand in for that: a node is no stranger than its distance to the label.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from straynode.encode.cosine import cosines
from straynode.graph.model import UNLABELLED

MOST_PAIRS = 2_000


@dataclass(frozen=True, eq=False)
class LookAlikes:
    """`only` has the vector of each class with one label. `usual` are cosines within classes."""

    only: dict[int, np.ndarray]
    usual: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, features: np.ndarray, originals: np.ndarray) -> Self:
        """`labels` are those of the nodes `originals`."""
        order = np.argsort(labels, kind="stable")[np.count_nonzero(labels == UNLABELLED) :]
        labels, nodes = labels[order], originals[order]
        classes, firsts, sizes = np.unique(labels, return_index=True, return_counts=True)
        pairs = np.flatnonzero(labels[1:] == labels[:-1])[:: 1 + len(nodes) // MOST_PAIRS]
        only = zip(classes[sizes == 1].tolist(), features[nodes[firsts[sizes == 1]]], strict=True)
        return cls(dict(only), np.sort(cosines(features[nodes[pairs]], features[nodes[pairs + 1]])))

    def spared(self, found: pd.DataFrame, features: np.ndarray) -> pd.DataFrame:
        """The findings, where a node that is predicted as such a class gets the higher p-value."""
        if not self.only:
            return found
        p_values, scores = (found[name].to_numpy(copy=True) for name in ("p_value", "score"))
        for index, vector in self.only.items():
            rows = np.flatnonzero(found["predicted"] == index)
            ranks = 1 + self.usual.searchsorted(features[rows] @ vector, "right")
            higher = ranks / (1 + len(self.usual)) > p_values[rows]
            rows, ranks = rows[higher], ranks[higher]
            p_values[rows] = ranks / (1 + len(self.usual))
            scores[rows] = -ndtri(ranks / (2 + len(self.usual)))
        return found.assign(p_value=p_values, score=scores)
