"""Which labelled nodes are held out, and the task that a detector is then given."""

import math
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from straynode.detect.spec import Rate
from straynode.detect.task import Outliers, Task
from straynode.errors import InputError
from straynode.graph.model import UNLABELLED, Graph, undirected
from straynode.graph.split import halve

# More folds differ less from each other, and so flag closer to the rate. But each is a fit, so
# all of them together get about this many nodes.
NODE_BUDGET = 60_000
FEWEST_PARTS, MOST_PARTS = 3, 10
# With this many held out, a false-alarm rate of 5% has a standard error of 0.8 points.
ENOUGH_HELD_OUT = 750
LABELS_PER_ANCHOR = 5
NO_NODES = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Fold:
    """A model learns the labels of `train` and `validation`, and is calibrated on `held`."""

    held: np.ndarray
    train: np.ndarray
    validation: np.ndarray

    def classes(self, graph: Graph) -> np.ndarray:
        """The classes that keep a label, in the order that the fold's tasks number them."""
        return np.unique(graph.labels[self.train])

    def task(self, whole: Task, nodes: np.ndarray | None = None) -> Task:
        """`whole` with no labels but the fold's, and cut down to `nodes` in that order."""
        graph, classes = whole.graph, self.classes(whole.graph)
        learned = np.concatenate([self.train, self.validation])
        labels = np.full(len(graph), UNLABELLED)
        labels[learned] = np.searchsorted(classes, graph.labels[learned])
        graph = replace(graph, labels=labels, classes=[graph.classes[index] for index in classes])
        if nodes is None:
            return replace(whole, graph=graph, train=self.train, validation=self.validation)
        place = np.full(len(graph), -1)
        place[nodes] = np.arange(len(nodes))
        return replace(
            whole,
            graph=graph.subgraph(nodes),
            features=whole.features[nodes],
            train=place[self.train],
            validation=place[self.validation],
            outliers=whole.outliers and _renumbered(whole.outliers, place, len(nodes)),
        )


def held_out_for(rate: Rate) -> int:
    """How many labels a fit should hold out, to flag at `rate`."""
    return max(ENOUGH_HELD_OUT, rate.held_out_needed)


def deal_folds(
    labels: np.ndarray,
    keys: np.ndarray,
    seed: int,
    wanted: int = ENOUGH_HELD_OUT,
    *,
    fixed: np.ndarray = NO_NODES,
    first: np.ndarray = NO_NODES,
    parts: int | None = None,
) -> list[Fold]:
    """A node's fold follows from its key, so one more label moves no other to another fold.

    There are only as many folds as it takes to hold out `wanted` nodes, and `first` among them.
    Neither `fixed` nodes nor the only label of a class are ever held out.
    """
    labelled = np.flatnonzero(labels != UNLABELLED)
    free = np.setdiff1d(labelled[np.bincount(labels[labelled])[labels[labelled]] > 1], fixed)
    affordable = 0 if parts else NODE_BUDGET // len(labels)
    parts = parts or min(MOST_PARTS, max(FEWEST_PARTS, affordable))
    mixer = np.random.default_rng(seed).integers(1 << 62, dtype=np.uint64) * np.uint64(2) + 1
    dealt = (keys.view(np.uint64) * mixer >> np.uint64(32)).astype(np.int64) % parts
    for index in np.unique(labels[free]):
        if not np.ptp(dealt[members := np.flatnonzero(labels == index)]):
            dealt[members[0]] = (dealt[members[0]] + 1) % parts
    enough = np.bincount(dealt[free], minlength=parts).cumsum().searchsorted(wanted) + 1
    used = min(parts, max(affordable, int(enough)))
    dealt[first] %= used
    rng = np.random.default_rng(seed)
    shares = [free[dealt[free] == part] for part in range(used)]
    return [hold_out(labels, labelled, held, rng) for held in shares if len(held)]


def hold_out(
    labels: np.ndarray, labelled: np.ndarray, held: np.ndarray, rng: np.random.Generator
) -> Fold:
    kept = by_class(labels, np.setdiff1d(labelled, held), rng)
    return Fold(np.sort(held), *halve(np.split(kept, 1 + np.flatnonzero(np.diff(labels[kept])))))


def by_class(labels: np.ndarray, nodes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`nodes`, class after class, in random order within each."""
    shuffled = rng.permutation(nodes)
    return shuffled[np.argsort(labels[shuffled], kind="stable")]


def choose_anchors(labels: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """The labelled nodes that an LLM may write outliers from, each class in proportion.

    An outlier resembles its anchor, so an anchor could not stand for an unlabelled node.
    """
    labelled = by_class(labels, np.flatnonzero(labels != UNLABELLED), np.random.default_rng(seed))
    wanted = _anchor_count(len(labelled), limit)
    return np.sort(labelled[((np.arange(wanted) + 0.5) * len(labelled) / wanted).astype(int)])


def can_calibrate(labels: np.ndarray) -> bool:
    """Whether two classes have labels to spare, and enough of them for the default rate."""
    sizes = np.bincount(labels[labels != UNLABELLED])
    spare = sizes[sizes > 1].tolist()
    return len(spare) >= 2 and sum(spare) >= Rate().held_out_needed


def check_labels(labels: np.ndarray, rate: Rate, anchor_limit: int = 0) -> None:
    """Refuse a rate, or outliers, that the labels are too few for.

    Otherwise a project may start with any labels, and flags nothing until they are enough.
    """
    sizes = np.bincount(labels[labels != UNLABELLED])
    if rate == Rate() and not anchor_limit:
        return
    needed = next(
        total
        for total in count(rate.held_out_needed)
        if total - _anchor_count(total, anchor_limit) >= rate.held_out_needed
    )
    if sizes.sum() < needed:
        raise InputError(
            f"{rate} needs at least {needed:,} labelled nodes, and there are {sizes.sum():,}: "
            f"label {needed - sizes.sum():,} more, or allow a higher rate"
        )
    if anchor_limit and (classes := np.count_nonzero(sizes >= 2)) < 2:
        raise InputError(
            f"{'only one' if classes else 'no'} class has 2 labelled nodes or more, and at least "
            "2 classes need that many: label nodes of another class"
        )


def _anchor_count(labelled: int, limit: int) -> int:
    return min(limit, math.ceil(labelled / LABELS_PER_ANCHOR))


def _renumbered(outliers: Outliers, place: np.ndarray, size: int) -> Outliers:
    edges = np.append(place, size + np.arange(len(outliers.texts)))[outliers.edges]
    return replace(outliers, edges=undirected(edges[(edges >= 0).all(axis=1)]))
