"""The known classes as round clouds, fitted to the labels and to the nodes that plainly fit them.

Labels may cover a corner of a class. The unlabelled nodes that look most like it fill in the rest.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import solve

from straynode.detect.ridge import small_classes_first
from straynode.detect.space import class_means, class_scatter
from straynode.encode.cosine import unit
from straynode.encode.rows import Matrix, by_blocks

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
    def fit(cls, members: np.ndarray, features: Matrix, *parts: Matrix) -> Self:
        """`members` holds each node's class, or -1. The discriminant reads `parts` side by side."""
        nodes = small_classes_first(members)[:MOST_MEMBERS]
        own = np.unique(members[nodes], return_inverse=True)[1]
        described = np.hstack([part[nodes] for part in parts])
        means, scatter = class_scatter(described, own)
        within = (scatter / len(nodes)).astype(np.float64)
        within += (SHRINKAGE * within.trace() / len(within) + 1e-6) * np.eye(len(within))
        # The middle of the classes, drawn a little towards the large ones.
        middle = (2 * means.mean(axis=0) + described.mean(axis=0)) / 3
        directions = solve(within, (means - middle).T, assume_a="pos")
        directions /= np.einsum("cd,dc->c", means - middle, directions) + 1e-9
        directions = directions.astype(np.float32)
        return cls(unit(class_means(features[nodes], own)), directions, -middle @ directions)

    def distance(self, features: Matrix) -> np.ndarray:
        return -by_blocks(lambda rows: (features[rows] @ self.centres.T).max(axis=1), len(features))

    def doubt(self, *parts: Matrix) -> np.ndarray:
        halves = np.split(self.discriminant, len(parts))

        def certainty(rows: slice) -> np.ndarray:
            outputs = sum(part[rows] @ half for part, half in zip(parts, halves, strict=True))
            return (outputs + self.offsets).max(axis=1)

        return -by_blocks(certainty, len(parts[0]))


def with_plain_members(
    labels: np.ndarray, predicted: np.ndarray, strangeness: np.ndarray
) -> np.ndarray:
    """`labels`, after the least strange nodes of each predicted class have joined it."""
    members = labels.copy()
    for index in np.unique(labels[labels >= 0]):
        nodes = np.flatnonzero((labels < 0) & (predicted == index))
        members[nodes[np.argsort(strangeness[nodes])[: int(JOINING * len(nodes))]]] = index
    return members
