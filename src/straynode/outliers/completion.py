"""Puts the outliers' edges together. Outlier i is node `len(graph) + i`."""

from collections import Counter
from typing import Any

import numpy as np

from straynode.graph.model import Graph, undirected
from straynode.outliers.model import Outlier

TYPICAL_DEGREE_QUANTILE = 0.75


def all_ratings(outliers: list[Outlier], among_outliers: np.ndarray, size: int) -> np.ndarray:
    """Rows of (outlier, other node, strength): against subgraphs, then against other outliers."""
    against_subgraphs = [
        (size + index, node, strength)
        for index, outlier in enumerate(outliers)
        for node, strength in zip(outlier.shown, outlier.strengths, strict=True)
    ]
    rows = np.array(against_subgraphs, np.int64).reshape(-1, 3)
    return np.vstack([rows, among_outliers + np.array([size, size, 0])])


def complete_edges(
    graph: Graph, outliers: list[Outlier], ratings: np.ndarray, proposed: np.ndarray, eta: int
) -> tuple[np.ndarray, dict[str, Any]]:
    """The rated links, then `proposed` ones, best first, up to the graph's typical degree.

    Links to real nodes and links to outliers are capped apart, or the many rated links among
    outliers would leave no room. If no outlier has a rated link to a real node, each is
    linked to its anchor.
    """
    size = len(graph)
    kept = ratings[ratings[:, 2] >= eta, :2]
    report: dict[str, Any] = {"llm_links": len(kept), "notes": _one_sided(ratings[:, 2], eta)}
    if not (kept[:, 1] < size).any():
        anchored = [(size + index, outlier.anchor) for index, outlier in enumerate(outliers)]
        kept = np.vstack([kept, anchored])
        report["notes"].append(
            "No outlier had a link to a real node, so each got one to its anchor."
        )

    linked_degrees = graph.degrees[graph.degrees > 0]
    cap = np.quantile(linked_degrees, TYPICAL_DEGREE_QUANTILE) if len(linked_degrees) else 0
    degrees = Counter(end for pair in kept.tolist() for end in _outlier_ends(pair, size))
    added = []
    for pair in proposed.tolist():
        if all(degrees[end] < cap for end in _outlier_ends(pair, size)):
            degrees.update(_outlier_ends(pair, size))
            added.append(pair)
    report |= {"added_links": len(added), "degree_cap": int(np.ceil(cap))}
    return undirected(np.vstack([kept, *added])), report


def _outlier_ends(pair: list[int], size: int) -> list[tuple[int, str]]:
    """The outliers at a link's ends, each with the kind of node that it is linked to."""
    outlier, other = pair
    return [(outlier, "real")] if other < size else [(outlier, "outlier"), (other, "outlier")]


def _one_sided(strengths: np.ndarray, eta: int) -> list[str]:
    if len(strengths) and (strengths >= eta).all():
        return [f"Every pair was rated {eta} or more; the only negatives are distant pairs."]
    if len(strengths) and (strengths < eta).all():
        return [f"Every pair was rated below {eta}; there were no links to learn from."]
    return []
