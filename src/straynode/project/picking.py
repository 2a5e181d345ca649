"""Chooses the nodes whose verdicts would teach most."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from straynode.graph.model import UNLABELLED
from straynode.project.learner import Beliefs, Learner

SAME_TEXT = 0.9999
CANDIDATES = 300


@dataclass(frozen=True)
class Pick:
    """`suggested` is a class's index, or `NO_CLASS` while there is none."""

    node: int
    suggested: int
    reason: str


def pick(
    learner: Learner,
    beliefs: Beliefs,
    classes: Sequence[str],
    count: int,
    *,
    reviewed: np.ndarray,
    scores: np.ndarray | None = None,
    taken: Sequence[int] = (),
) -> list[Pick]:
    """Up to `count` unlabelled nodes, best first.

    `reviewed` lists the nodes with a verdict, oldest first. `scores` are the detector's last, with
    NaN where it gave none. `taken` nodes are with another reviewer, and count as picked already.
    """
    free = np.setdiff1d(np.flatnonzero(beliefs.labels == UNLABELLED), taken)
    strange = -beliefs.confidence if scores is None else np.nan_to_num(scores)
    pool = free[np.argsort(-strange[free], kind="stable")[: max(CANDIDATES, 2 * count)]]
    points, seen = learner.points[pool], np.append(reviewed, taken).astype(int)
    alike, covered = points @ points.T, (points @ learner.points[seen].T).max(axis=1, initial=0)
    picks: list[Pick] = []
    while len(picks) < count and (covered < SAME_TEXT).any():
        best = (alike - covered).clip(0).sum(axis=1).argmax()
        covered = np.maximum(covered, alike[best])
        node = int(pool[best])
        picks.append(Pick(node, int(beliefs.predicted[node]), "May be of a new class."))
    return picks
