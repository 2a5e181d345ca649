"""The detection protocol: which nodes are labelled, which are tested, and when they arrive."""

from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from straynode.errors import InputError
from straynode.files import read_arrays, read_json, write_arrays, write_json
from straynode.graph.classes import known_class_indices
from straynode.graph.model import UNLABELLED, Graph

RARE_SHARE = 0.05
RARE_PATCH_SIZE = 5


@dataclass(frozen=True, eq=False)
class Split:
    """All that a method may know. Indices count positions in `nodes`.

    `nodes` lists the graph's nodes that take part. The first `present` exist while fitting, and
    the rest arrive later. `labels` indexes `classes`, and is set on `train` and `validation` only.
    `exposure` holds the nodes given to methods that train on real outliers.
    """

    classes: list[str]
    nodes: np.ndarray
    present: int
    labels: np.ndarray
    train: np.ndarray
    validation: np.ndarray
    exposure: np.ndarray

    def visible(self, graph: Graph, *, late: bool = False) -> Graph:
        """The graph with its hidden labels gone; with `late`, after the late nodes have come."""
        size = len(self.nodes) if late else self.present
        part = graph.subgraph(self.nodes[:size])
        return replace(part, labels=self.labels[:size], classes=self.classes)

    def save(self, folder: Path) -> None:
        write_json(folder / "split.json", {"classes": self.classes, "present": self.present})
        arrays = {name: value for name, value in vars(self).items() if hasattr(value, "shape")}
        write_arrays(folder / "split.safetensors", arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**read_json(folder / "split.json") | read_arrays(folder / "split.safetensors"))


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
    seed: int = 0,
    labelled_share: float = 0.2,
    labels_per_class: int | None = None,
    exposure_class: str | None = None,
) -> tuple[Split, Truth]:
    """Label a random share of each known class, and hold the other classes out.

    One seed labels the same nodes in every regime. Nodes that have no label in `graph` stay in
    it, but are never tested.
    """
    rng = np.random.default_rng(seed)
    known_indices = known_class_indices(graph.classes, known, exposure_class)
    truth = np.full(len(graph), UNLABELLED)
    for position, index in enumerate(known_indices):
        truth[graph.labels == index] = position

    labelled = []
    for position, name in enumerate(known):
        members = rng.permutation(np.flatnonzero(truth == position))
        count = labels_per_class or max(2, round(labelled_share * len(members)))
        if len(members) <= count:
            raise InputError(
                f"known class {name!r} has {len(members)} nodes: too few to label {count} "
                "and test on the rest"
            )
        labelled.append(members[:count])
    train, validation = halve(labelled)
    labels = np.full(len(graph), UNLABELLED)
    labels[np.concatenate(labelled)] = truth[np.concatenate(labelled)]

    exposed = np.zeros(len(graph), bool)
    if exposure_class is not None:
        exposed = graph.labels == graph.classes.index(exposure_class)
    unknown = (truth == UNLABELLED) & (graph.labels != UNLABELLED) & ~exposed
    known_test = np.flatnonzero((truth != UNLABELLED) & (labels == UNLABELLED))
    unknown_test = np.flatnonzero(unknown)
    if regime == "rare":
        wanted = max(1, round(RARE_SHARE * np.count_nonzero(truth != UNLABELLED)))
        unknown_test = _patches(graph, unknown_test, wanted, rng)
    elif regime == "unseen":
        known_test = rng.permutation(known_test)[: (len(known_test) + 1) // 2]

    test = np.sort(np.concatenate([known_test, unknown_test]))
    late = test if regime == "unseen" else test[:0]
    present = ~unknown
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


def halve(members_by_class: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Deal each class's shuffled nodes to training and validation in turn."""
    train = np.concatenate([members[0::2] for members in members_by_class])
    validation = np.concatenate([members[1::2] for members in members_by_class])
    return np.sort(train), np.sort(validation)


def _patches(graph: Graph, pool: np.ndarray, wanted: int, rng: np.random.Generator) -> np.ndarray:
    """Draw connected same-class patches. Lone nodes would lose their edges and stand out."""
    starts, neighbours = graph.adjacency.indptr, graph.adjacency.indices
    chosen: dict[int, None] = {}
    for centre in rng.permutation(pool).tolist():
        if len(chosen) == wanted:
            break
        stop = min(wanted, len(chosen) + RARE_PATCH_SIZE)
        frontier = deque([centre])
        while frontier and len(chosen) < stop:
            node = frontier.popleft()
            if node not in chosen:
                chosen[node] = None
                near = neighbours[starts[node] : starts[node + 1]]
                frontier.extend(rng.permutation(near[graph.labels[near] == graph.labels[centre]]))
    return np.array(sorted(chosen), dtype=np.int64)
