"""Finds the labels that are probably wrong.

A quick linear model sets the worst labels aside, so that they teach nothing. The learner then
predicts each labelled node from the rest, with the help of links and unlabelled nodes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve

from straynode.detect.space import class_sums
from straynode.encode.cosine import unit
from straynode.graph.model import UNLABELLED
from straynode.project.learner import Learner

FOLDS = 4
RIDGE_PENALTY = 1.5
# A label is set aside if the linear model gives it less than this share of its best output.
LEAST_SUPPORT = 0.3
RIDGE_WEIGHT = 2
# A mistaken reviewer chooses among a few plausible classes, however many there are.
PLAUSIBLE_CLASSES = 5
FIRST_GUESS, ROUNDS = 0.05, 10
WORTH_A_LOOK = 0.25


@dataclass(frozen=True, eq=False)
class Suspects:
    """Every labelled node, most doubtful first. `doubt` is the chance that its label is wrong."""

    nodes: np.ndarray
    doubt: np.ndarray
    likelier: np.ndarray

    @property
    def probable(self) -> int:
        """How many of the first are worth a second look."""
        return int(np.count_nonzero(self.doubt > WORTH_A_LOOK))


def find_suspects(learner: Learner, labels: np.ndarray, classes: int) -> Suspects:
    nodes = np.flatnonzero(labels >= 0)
    given, sizes = labels[nodes], np.bincount(labels[nodes], minlength=classes)
    if np.count_nonzero(sizes) < 2:
        return Suspects(nodes, np.zeros(len(nodes)), given)
    own = np.arange(len(nodes)), given
    nearest = (learner.points @ unit(class_sums(learner.points, labels, classes)).T).argmax(axis=1)
    points = learner.in_context(nodes, learner.link_shares(nearest))
    outputs = _left_out(points, np.eye(classes, dtype=np.float32)[given])
    aside = (outputs[own] < LEAST_SUPPORT * outputs.max(axis=1)) & (sizes[given] > FOLDS)
    chances = _held_out(learner, labels, classes, aside) * np.exp(RIDGE_WEIGHT * outputs)
    chances = (chances + 1e-12) * (sizes > 0)
    support = chances[own] / chances.sum(axis=1)
    # A class's few other labels cannot show all that it holds.
    support += (1 - support) / sizes[given].astype(float) ** 3
    others = int(np.count_nonzero(sizes)) - 1
    doubt = _chance_of_error(support, min(others, PLAUSIBLE_CLASSES))
    chances[own] = -1
    order = np.argsort(support, kind="stable")
    return Suspects(nodes[order], doubt[order], chances.argmax(axis=1)[order])


def _left_out(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Ridge regression's output for each point, had it been fitted on the others."""
    gram = points.T @ points + RIDGE_PENALTY * np.eye(points.shape[1], dtype=np.float32)
    solved = solve(gram, points.T, assume_a="pos")
    leverage = np.einsum("ij,ji->i", points, solved)[:, None]
    return (points @ (solved @ targets) - leverage * targets) / (1 - leverage)


def _held_out(learner: Learner, labels: np.ndarray, classes: int, aside: np.ndarray) -> np.ndarray:
    """Each labelled node's chances, as learnt without its fold and without those set aside."""
    nodes = np.flatnonzero(labels >= 0)
    folds = np.argsort(np.lexsort([aside, labels[nodes]])) % FOLDS
    chances = np.empty((len(nodes), classes))
    for fold in range(FOLDS):
        shown = labels.copy()
        shown[nodes[aside | (folds == fold)]] = UNLABELLED
        chances[folds == fold] = learner.learn(shown, classes).chances[nodes[folds == fold]]
    return chances


def _chance_of_error(support: np.ndarray, alternatives: int) -> np.ndarray:
    """Bayes' rule, with the share of wrong labels found by expectation and maximisation."""
    share = FIRST_GUESS
    for _ in range(ROUNDS):
        wrong = share * (1 - support) / alternatives
        doubt = wrong / (wrong + (1 - share) * support)
        # A count of one keeps a single glaring error in sight.
        share = (doubt.sum() + 1) / (len(doubt) + 1 / FIRST_GUESS)
    return doubt
