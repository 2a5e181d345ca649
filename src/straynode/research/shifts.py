"""Covariate and concept shifts by degree, word and time (GOOD; Gui et al., 2022).

Every node has a domain value: its degree, its number of distinct words, or its year. A node with
no label, or with no year under a time shift, stays in the graph but joins no part.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from straynode.errors import InputError
from straynode.graph.model import UNLABELLED, Graph

COVARIATE_CUTS = {"degree": (0.6, 0.8), "word": (0.6, 0.8), "time": (0.5, 0.7)}
COVARIATE_HELD_OUT = 0.1
CONCEPT_HELD_OUT = 0.15
# Each round's bias, the share of nodes that it may take, and whether it is the reversed test round.
CONCEPT_ROUNDS = ((0.95, 0.4, False), (0.95, 0.6, True), (0.9, 0.5, False), (0.85, 1.0, False))


class ImpossibleShift(InputError):
    """This graph cannot be split that way. Its other shifts may still exist."""


@dataclass(frozen=True, eq=False)
class ShiftSplit:
    """Sorted node numbers. `validation` and `id_test` are drawn like `train`."""

    train: np.ndarray
    validation: np.ndarray
    id_test: np.ndarray
    ood_validation: np.ndarray
    ood_test: np.ndarray


def domain_values(graph: Graph, domain: str) -> np.ndarray:
    if domain == "degree":
        return graph.degrees.astype(float)
    if domain == "word":
        return graph.distinct_words.astype(float)
    return np.full(len(graph), np.nan) if graph.years is None else graph.years


def split_shift(graph: Graph, shift: str, seed: int) -> tuple[ShiftSplit, dict[str, Any]]:
    """The split named like `concept-degree`, and a summary of its sizes and strength."""
    kind, domain = shift.split("-")
    if domain == "time" and graph.years is None:
        raise ImpossibleShift("no node has a year")
    all_values = domain_values(graph, domain)
    nodes = np.flatnonzero((graph.labels != UNLABELLED) & ~np.isnan(all_values))
    values, labels = all_values[nodes], graph.labels[nodes]
    if len(np.unique(labels)) < 2:
        dated = " that have a year" if domain == "time" else ""
        raise ImpossibleShift(f"there are fewer than two classes among the nodes{dated}")
    # Whether a node's domain is in the lower half, and whether its class id is above the mean.
    low = np.searchsorted(np.sort(values), values) < len(nodes) / 2
    alphabetical = np.argsort(np.argsort(graph.classes))[labels]
    late_class = alphabetical > alphabetical.mean()

    rng = np.random.default_rng(seed)
    if kind == "covariate":
        pool, ood_validation, ood_test = _covariate(values, domain)
        held_out = int(COVARIATE_HELD_OUT * len(nodes))
    elif low.all():
        raise ImpossibleShift(f"over half of the nodes share the highest {domain} value")
    else:
        pool, ood_validation, ood_test = _concept(values, low == late_class, rng)
        held_out = int(CONCEPT_HELD_OUT * len(pool))
    id_test, validation, train = np.split(rng.permutation(pool), [held_out, 2 * held_out])
    if not (held_out and len(train) and len(ood_test)):
        raise ImpossibleShift(f"{len(nodes)} labelled nodes are too few to fill every part")

    parts = (train, validation, id_test, ood_validation, ood_test)
    split = ShiftSplit(*(np.sort(nodes[part]) for part in parts))
    summary: dict[str, Any] = {name: len(part) for name, part in vars(split).items()}
    summary["left_out"] = len(graph) - len(nodes)
    shares = []
    for name, part in {"train": train, "test": ood_test}.items():
        summary[f"{name}_median"] = float(np.median(values[part]))
        summary[f"{name}_aligned"] = 100 * float(np.mean((low == late_class)[part]))
        shares.append(np.bincount(labels[part], minlength=len(graph.classes)) / len(part))
    summary["class_distance"] = 100 * float(np.abs(shares[0] - shares[1]).sum() / 2)
    return split, summary


def _covariate(values: np.ndarray, domain: str) -> list[np.ndarray]:
    """Train on high degrees, many words or early years. No domain lies on both sides of a cut."""
    order = np.argsort(values if domain == "time" else -values, kind="stable")
    changes = np.flatnonzero(np.diff(values[order])) + 1
    cuts = [0]
    for share in COVARIATE_CUTS[domain]:
        later = changes[changes >= max(int(share * len(values)), cuts[-1] + 1)]
        if not len(later):
            raise ImpossibleShift(f"so many nodes share a {domain} value that none is left to test")
        cuts.append(later[0])
    return np.split(order, cuts[1:])


def _concept(values: np.ndarray, aligned: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Train mostly on nodes whose class goes with their domain, and test mostly on the others."""
    pool, test = np.zeros((2, len(values)), bool)
    domains = [np.flatnonzero(values == value) for value in np.unique(values)]
    for bias, share, reverse in CONCEPT_ROUNDS:
        free = ~(pool | test)
        chance = share * np.where(aligned != reverse, bias, 1 - bias)
        taken = free & (rng.random(len(values)) < chance)
        for members in domains:
            # A domain that gave one kind of node gives one of the other kind too, if it has any.
            kinds = np.unique(aligned[members[taken[members]]])
            if len(kinds) == 1:
                taken[members[free[members] & (aligned[members] != kinds[0])][-1:]] = True
        (test if reverse else pool)[taken] = True
    return [np.flatnonzero(part) for part in (pool, ~(pool | test), test)]


def sample_graph(graph: Graph, size: int) -> Graph:
    """About the same graph in small: random nodes, each with a few of its neighbours."""
    rng = np.random.default_rng(0)
    starts, neighbours = graph.adjacency.indptr, graph.adjacency.indices
    chosen: dict[int, None] = {}
    for node in rng.permutation(len(graph)).tolist():
        if len(chosen) >= size:
            break
        near = rng.permutation(neighbours[starts[node] : starts[node + 1]])
        chosen |= dict.fromkeys([node, *near[:4].tolist()])
    return graph.subgraph(np.sort(list(chosen)[:size]))
