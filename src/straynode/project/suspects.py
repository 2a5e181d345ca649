"""Finds the labels that are probably wrong."""

from dataclasses import dataclass

import numpy as np

from straynode.project.learner import Learner


@dataclass(frozen=True, eq=False)
class Suspects:
    """Every labelled node, most doubtful first. `doubt` is the chance that its label is wrong."""

    nodes: np.ndarray
    doubt: np.ndarray
    likelier: np.ndarray

    @property
    def probable(self) -> int:
        """How many of the first are more likely wrong than right."""
        return int(np.count_nonzero(self.doubt > 0.5))


def find_suspects(learner: Learner, labels: np.ndarray, classes: int) -> Suspects:
    nodes = np.flatnonzero(labels >= 0)
    if classes < 2:
        return Suspects(nodes, np.zeros(len(nodes)), labels[nodes])
    chances = learner.learn(labels, classes).chances[nodes]
    own = np.arange(len(nodes)), labels[nodes]
    doubt = 1 - chances[own]
    chances[own] = -1
    order = np.argsort(-doubt, kind="stable")
    return Suspects(nodes[order], doubt[order], chances.argmax(axis=1)[order])
