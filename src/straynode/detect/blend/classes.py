"""The known classes as round clouds, fitted to the labels and to the nodes that plainly fit them.

Labels may cover a corner of a class. The unlabelled nodes that look most like it fill in the rest.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import solve

from straynode.detect.ridge import one_hot, small_classes_first
from straynode.encode.cosine import unit

JOINING = 0.7
MOST_MEMBERS = 20_000
SHRINKAGE = 2.0


@dataclass(frozen=True, eq=False)
class Clouds:
    """`centres` are of the embeddings. The discriminant is 1 at a class's mean and 0 amid all."""

    centres: np.ndarray
    discriminant: np.ndarray
    offsets: np.ndarray

    @classmethod
    def fit(cls, members: np.ndarray, features: np.ndarray, *parts: np.ndarray) -> Self:
        """`members` holds each node's class, or -1. The discriminant reads `parts` side by side."""
        nodes = small_classes_first(members)[:MOST_MEMBERS]
        classes, own = np.unique(members[nodes], return_inverse=True)
        shares = one_hot(own, len(classes)).T / np.bincount(own).astype(np.float32)[:, None]
        described = np.hstack([part[nodes] for part in parts])
        means = shares @ described
        spread = described - means[own]
        within = (spread.T @ spread / len(nodes)).astype(np.float64)
        within += (SHRINKAGE * within.trace() / len(within) + 1e-6) * np.eye(len(within))
        # The middle of the classes, drawn a little towards the large ones.
        middle = (2 * means.mean(axis=0) + described.mean(axis=0)) / 3
        directions = solve(within, (means - middle).T, assume_a="pos")
        directions /= np.einsum("cd,dc->c", means - middle, directions) + 1e-9
        directions = directions.astype(np.float32)
        return cls(unit(shares @ features[nodes]), directions, -middle @ directions)

    def distance(self, features: np.ndarray) -> np.ndarray:
        return -(features @ self.centres.T).max(axis=1)

    def doubt(self, *parts: np.ndarray) -> np.ndarray:
        halves = np.split(self.discriminant, len(parts))
        return -(sum(map(np.matmul, parts, halves)) + self.offsets).max(axis=1)


def with_plain_members(
    labels: np.ndarray, predicted: np.ndarray, strangeness: np.ndarray
) -> np.ndarray:
    """`labels`, after the least strange nodes of each predicted class have joined it."""
    members = labels.copy()
    for index in np.unique(labels[labels >= 0]):
        nodes = np.flatnonzero((labels < 0) & (predicted == index))
        members[nodes[np.argsort(strangeness[nodes])[: int(JOINING * len(nodes))]]] = index
    return members
