"""Chooses the nodes whose verdicts would teach most.

A node is worth asking about for its chance of being the first of a new class, and for how unsure
it is between classes that have few labels. The first counts for less as verdicts stop finding new
classes. Each pick stands for the nodes around it, which the later picks then avoid.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from straynode.graph.columns import counted
from straynode.graph.model import UNLABELLED
from straynode.project.learner import NO_CLASS, OTHER, SKIPPED, Beliefs, Learner

CANDIDATES = 1_000
# The log-odds of a new class, up to a constant, as fitted on simulated review sessions.
SCORE, CONFIDENCE, LIKE_A_VERDICT, LIKE_A_LABEL = 1.6, -1.2, -2.8, -0.33
# The learner's own odds count for less beside the detector's score.
UNSEEN_ALONE, UNSEEN_BESIDE_SCORE = 0.5, 0.15
# A higher score than this makes a class that no verdict has found no likelier.
TELLING_SCORE = 2
# What a new class is worth while every one of the recent verdicts finds one.
DISCOVERY, RECENT = 40, 40
# After this many verdicts, the hope of a find that no recent verdict supports starts to fade.
PATIENCE = 100
# Between these shares of the nodes in classes that the files do not label, the aim moves from rare
# classes to the bulk of the nodes, and a node's worth from its own to that of those around it.
UNCHARTED, AROUND = (0.1, 0.6), (0.15, 0.9)
FEW_LABELS, WORTH_NAMING = 10, 0.15
TYPICAL = "Typical of many nodes, none of which has a label yet."
MAY_BE_NEW = "May be the first of a new class: it is unlike the labelled nodes."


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
    """Up to `count` unlabelled nodes, best first, and never a text that was asked about before.

    `reviewed` lists the nodes with a verdict, oldest first. `scores` are the detector's last, with
    NaN where it gave none. `taken` nodes are with another reviewer, and count as picked already.
    """
    labels, away = beliefs.labels, np.asarray(taken, np.int64)
    if not len(free := _free(learner, labels, away)):
        return []
    counts = np.bincount(labels[labels >= 0], minlength=len(classes))
    from_files = counts > np.bincount(labels[reviewed][labels[reviewed] >= 0], None, len(classes))
    uncharted = 1 - beliefs.chances[free][:, from_files].sum(axis=1).mean()
    bulk = float(np.interp(uncharted, UNCHARTED, (0, 1)))
    discovery = DISCOVERY * _recent_yield(labels[reviewed], from_files)

    novelty = _novelty(beliefs, scores, 1 - bulk)
    doubts, expected = beliefs.chances * (1 - beliefs.chances), counts.clip(1).astype(np.float32)
    worth = discovery * expit(novelty[free]) + doubts[free] @ expected ** (bulk - 1)
    # The bulk is best seen in a sample, and rare classes in the very top.
    chance = np.random.default_rng(0).random(len(free)) ** (bulk / 2)
    pool = free[np.argsort(-worth * chance, kind="stable")[: max(CANDIDATES, 2 * count)]]

    link_shares = learner.link_shares(beliefs.predicted.clip(0))
    points = learner.in_context(pool, link_shares)

    def kinship(nodes: np.ndarray) -> np.ndarray:
        """A column for each of `nodes`: about the chance that a candidate is of its class."""
        cosines = points @ learner.in_context(nodes, link_shares).T
        return np.square((cosines / learner.closeness).clip(0, 1))

    like_a_verdict = kinship(reviewed[-CANDIDATES:]).max(axis=1, initial=0)
    like_a_label = (1 - bulk) * _like_a_label(learner.features, pool, labels)
    odds = novelty[pool] + LIKE_A_VERDICT * like_a_verdict + LIKE_A_LABEL * like_a_label
    finding = discovery * expit(odds)
    set_aside = np.append(reviewed[np.isin(labels[reviewed], (OTHER, SKIPPED))], away)
    uncovered = 1 - kinship(set_aside[-CANDIDATES:]).max(axis=1, initial=0)
    kin, doubts = kinship(pool[:CANDIDATES]), doubts[pool]
    around, is_open = np.interp(bulk, (0, 1), AROUND), np.ones(len(pool), bool)
    picks = []
    for _ in range(min(count, len(pool))):
        sharpening = doubts * expected ** (bulk - 1)
        own = (finding + sharpening.sum(axis=1)) * (uncovered + 1e-6)
        worth = own ** (1 - around) * (kin @ own[:CANDIDATES].astype(np.float32)) ** around
        best = int(np.where(is_open, worth, -1).argmax())
        node, is_open[best] = int(pool[best]), False
        reason = _reason(beliefs, node, classes, counts, finding[best] >= sharpening[best].sum())
        picks.append(Pick(node, int(beliefs.predicted[node]), reason))
        uncovered *= 1 - kinship(pool[[best]])[:, 0]
        expected += beliefs.chances[node]
    return picks


def _free(learner: Learner, labels: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """One node of each text that has no label, no verdict and no other reviewer."""
    asked = learner.originals[np.append(np.flatnonzero(labels != UNLABELLED), taken)]
    return np.setdiff1d(learner.originals[~learner.is_blank], asked)


def _recent_yield(verdicts: np.ndarray, from_files: np.ndarray) -> float:
    """The share of the latest verdicts that were the first of their class, with a hopeful prior."""
    found, first = np.unique(verdicts, return_index=True)
    is_new = np.isin(found, np.flatnonzero(~from_files))
    finds = np.count_nonzero(first[is_new] >= len(verdicts) - RECENT)
    hope = 2 * PATIENCE / max(PATIENCE, len(verdicts))
    return (finds + hope) / (min(len(verdicts), RECENT) + 4)


def _novelty(beliefs: Beliefs, scores: np.ndarray | None, trust: float) -> np.ndarray:
    unseen = logit(beliefs.unseen.clip(1e-5, 1 - 1e-5))
    odds = UNSEEN_ALONE * unseen
    if scores is not None:
        lacking = (np.nan_to_num(scores) - TELLING_SCORE).clip(max=0)
        odds = (1 - trust) * odds + trust * (UNSEEN_BESIDE_SCORE * unseen + SCORE * lacking)
    return odds + CONFIDENCE * beliefs.confidence


def _like_a_label(features: np.ndarray, pool: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each candidate's cosine with its nearest labelled text, in standard scores."""
    closeness = (features[pool] @ features[labels >= 0].T).max(axis=1, initial=-1)
    return (closeness - closeness.mean()) / (closeness.std() + 1e-6)


def _reason(
    beliefs: Beliefs, node: int, classes: Sequence[str], counts: np.ndarray, is_to_find: bool
) -> str:
    if not counts.any():
        return TYPICAL
    first, second = beliefs.predicted[node], beliefs.runner_up[node]
    scarce = [
        code
        for code in (first, second)
        if code != NO_CLASS
        and counts[code] < FEW_LABELS
        and beliefs.chances[node, code] > max(beliefs.unseen[node], WORTH_NAMING)
    ]
    if scarce:
        labels = counted(int(counts[scarce[0]]), "label")
        return f"May be {classes[scarce[0]]!r}, which is hard to predict from {labels}."
    if is_to_find or second == NO_CLASS:
        return MAY_BE_NEW
    return f"Lies between {classes[first]!r} and {classes[second]!r}."
