"""A classifier that takes a verdict in at once, and predicts a class from one example."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from straynode.encode.cosine import unit
from straynode.graph.matrices import averaging_matrix

# Beside a class's index and UNLABELLED, a node's label may be one of these verdicts.
OTHER, SKIPPED = -2, -3
NO_CLASS = -1


@dataclass(frozen=True, eq=False)
class Beliefs:
    """What `labels` teach. `chances` has a row for each node and a column for each class.

    A labelled node's row is what the other labels say of it. With no class, `predicted` is
    `NO_CLASS`; with one, `runner_up` is.
    """

    labels: np.ndarray
    chances: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray
    runner_up: np.ndarray


class Learner:
    """Building one is the slow part, and depends on no label: keep it until nodes are added."""

    def __init__(self, features: np.ndarray, adjacency: csr_array, texts: list[str]) -> None:
        self.features = features
        self.points = unit(averaging_matrix(adjacency, 0.6) @ (features - features.mean(axis=0)))

    def learn(self, labels: np.ndarray, classes: int, names: np.ndarray | None = None) -> Beliefs:
        """`names` holds each class's embedded name, which stands in until it has examples."""
        centres = np.zeros((classes, self.points.shape[1]), np.float32)
        np.add.at(centres, labels[labels >= 0], self.points[labels >= 0])
        if names is not None:
            centres += unit(names - self.features.mean(axis=0))
        logits = 15 * self.points @ unit(centres).T
        chances = softmax(logits, axis=1) if classes else logits
        padded = np.column_stack([np.zeros((len(labels), 2)), chances])
        second, first = np.argsort(padded, axis=1, kind="stable")[:, -2:].T - 2
        confidence = padded.max(axis=1)
        return Beliefs(labels, chances, first.clip(NO_CLASS), confidence, second.clip(NO_CLASS))
