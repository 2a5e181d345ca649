"""The detection protocol: which nodes are labelled, which are tested, and when they arrive."""

from dataclasses import dataclass

import numpy as np

from straynode.errors import InputError
from straynode.graph.classes import known_class_indices
from straynode.graph.model import UNLABELLED, Graph
from straynode.graph.split import Split, halve
from straynode.research.labellings import LABELLINGS, patches

RARE_SHARE = 0.05
RARE_PATCH_SIZE = 5
# In a table without edges or dates, the new classes have these many rows.
RARE_CLASS_SIZES = (60, 40, 30, 25, 20, 15, 12, 10, 8, 6, 5, 5)
# How many of the past's known nodes are labelled. The other old nodes are absent.
PAST = {"past": None, "past-600": 600}
KNOWN_IN_THE_PAST = 8


@dataclass(frozen=True, eq=False)
class Truth:
    """The test nodes, as positions in `Split.nodes`, and their classes (-1: an unknown one)."""

    test: np.ndarray
    labels: np.ndarray


def split_nodes(
    graph: Graph,
    known: list[str],
    *,
    regime: str = "abundant",
    labelling: str = "random",
    seed: int = 0,
    labelled_share: float = 0.2,
    labels_per_class: int | None = None,
    exposure_class: str | None = None,
    most_known: int | None = None,
    present_from: float | None = None,
) -> tuple[Split, Truth]:
    """Label some nodes of each known class, and hold the other classes out.

    With no `known`, the seed draws half of the classes. One seed labels the same nodes in every
    regime. Nodes that have no label in `graph` stay in it, but are never tested.
    """
    rng = np.random.default_rng(seed)
    past = _past(graph, present_from) if labelling in PAST else np.zeros(len(graph), bool)
    known = known or _draw_known(graph, past, exposure_class, rng)
    truth = np.full(len(graph), UNLABELLED)
    for position, index in enumerate(known_class_indices(graph.classes, known, exposure_class)):
        truth[graph.labels == index] = position
    exposed = np.zeros(len(graph), bool)
    if exposure_class is not None:
        exposed = graph.labels == graph.classes.index(exposure_class)
    unknown = (truth == UNLABELLED) & (graph.labels != UNLABELLED) & ~exposed

    pool = np.flatnonzero(truth != UNLABELLED)
    if most_known is not None:
        pool = np.sort(rng.permutation(pool)[:most_known])
    members = [pool[truth[pool] == position] for position in range(len(known))]
    if labelling in PAST:
        old = rng.permutation(pool[past[pool]])[: PAST[labelling]]
        labelled = [old[truth[old] == position] for position in range(len(known))]
    elif labels_per_class and labelling in ("random", "quota"):
        labelled = [rng.permutation(nodes)[:labels_per_class] for nodes in members]
    else:
        labelled = LABELLINGS[labelling](graph, members, labelled_share, rng)
    _check_counts(known, members, labelled, labelling)
    train, validation = halve(labelled)
    labels = np.full(len(graph), UNLABELLED)
    labels[np.concatenate(labelled)] = truth[np.concatenate(labelled)]

    known_test = pool[(labels[pool] == UNLABELLED) & ~past[pool]]
    unknown_test = np.flatnonzero(unknown & ~past)
    if regime == "rare":
        recent = len(pool) - past[pool].sum()
        unknown_test = _rare(graph, unknown_test, recent, labelling in PAST, rng)
    present = (graph.labels == UNLABELLED) | exposed | (labels != UNLABELLED)
    present[known_test] = True
    if regime == "unseen":
        known_test = rng.permutation(known_test)[: (len(known_test) + 1) // 2]

    test = np.sort(np.concatenate([known_test, unknown_test]))
    late = test if regime == "unseen" else test[:0]
    present[unknown_test] = True
    present[late] = False
    nodes = np.concatenate([np.flatnonzero(present), late])
    place = np.full(len(graph), -1)
    place[nodes] = np.arange(len(nodes))
    split = Split(
        classes=list(known),
        nodes=nodes,
        present=int(present.sum()),
        labels=labels[nodes],
        train=place[train],
        validation=place[validation],
        exposure=place[exposed],
    )
    return split, Truth(test=place[test], labels=truth[test])


def _past(graph: Graph, present_from: float | None) -> np.ndarray:
    """The older half of the nodes, or those before `present_from`. An undated node is old."""
    if graph.years is None:
        raise InputError("the labellings `past` and `past-600` need a `time` or `year` column")
    years = np.nan_to_num(graph.years, nan=-np.inf)
    past = years < (np.sort(years)[len(years) // 2] if present_from is None else present_from)
    if past.all() or not past.any():
        raise InputError("the dates leave no past, or no present: set `present_from`")
    return past


def _draw_known(
    graph: Graph, past: np.ndarray, exposure_class: str | None, rng: np.random.Generator
) -> list[str]:
    """A random half of the classes; or, if there is a past, its largest."""
    order = rng.permutation(len(graph.classes))
    count = max(2, len(order) // 2)
    if past.any():
        sizes = np.bincount(graph.labels[past & (graph.labels != UNLABELLED)], minlength=len(order))
        order, count = np.argsort(-sizes, kind="stable"), min(count, KNOWN_IN_THE_PAST)
    names = [graph.classes[index] for index in order]
    return [name for name in names if name != exposure_class][:count]


def _check_counts(
    known: list[str], members: list[np.ndarray], labelled: list[np.ndarray], labelling: str
) -> None:
    for name, nodes, chosen in zip(known, members, labelled, strict=True):
        if labelling in PAST and len(chosen) < 2:
            raise InputError(f"known class {name!r} has under 2 labelled nodes in the past")
        if labelling not in PAST and len(chosen) == len(nodes):
            raise InputError(
                f"known class {name!r} has {len(nodes)} nodes: too few to label {len(chosen)} "
                "and test on the rest"
            )


def _rare(
    graph: Graph, pool: np.ndarray, known: int, dated: bool, rng: np.random.Generator
) -> np.ndarray:
    """In a graph, connected patches: lone nodes would lose their edges and stand out."""
    if len(graph.edges) or dated:
        return patches(graph, pool, max(1, round(RARE_SHARE * known)), RARE_PATCH_SIZE, rng)
    classes = rng.permutation(np.unique(graph.labels[pool]))
    rows = [
        rng.permutation(pool[graph.labels[pool] == index])[:size]
        for index, size in zip(classes, RARE_CLASS_SIZES, strict=False)
    ]
    return np.sort(np.concatenate(rows))
