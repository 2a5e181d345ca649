"""Ways to choose the labelled nodes: by chance, as in the papers, or as teams really do.

Each takes the graph, the nodes of each known class, and a share to label.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from straynode.graph.model import Graph

QUOTA_IN_GRAPH, QUOTA_IN_TABLE = 20, 10
# Of the share: 4% and 40% where it is a fifth.
MIX_FACTORS = (0.2, 2)
SNOWBALL_SIZE = 25

Classes = list[np.ndarray]
Labelling = Callable[[Graph, Classes, float, np.random.Generator], Classes]


def patches(
    graph: Graph, pool: np.ndarray, wanted: int, size: int, rng: np.random.Generator
) -> np.ndarray:
    """`wanted` nodes of `pool`, as connected patches of one class and up to `size` nodes."""
    starts, neighbours = graph.adjacency.indptr, graph.adjacency.indices
    free = np.zeros(len(graph), bool)
    free[pool] = True
    chosen: list[int] = []
    for centre in rng.permutation(pool).tolist():
        if len(chosen) == wanted:
            break
        stop = min(wanted, len(chosen) + size)
        frontier = deque([centre])
        while frontier and len(chosen) < stop:
            if free[node := frontier.popleft()]:
                free[node] = False
                chosen.append(node)
                near = neighbours[starts[node] : starts[node + 1]]
                frontier.extend(rng.permutation(near[graph.labels[near] == graph.labels[centre]]))
    return np.array(sorted(chosen), dtype=np.int64)


def _count(members: np.ndarray, share: float) -> int:
    return max(2, round(share * len(members)))


def _random(graph: Graph, classes: Classes, share: float, rng: np.random.Generator) -> Classes:
    return [rng.permutation(members)[: _count(members, share)] for members in classes]


def _quota(graph: Graph, classes: Classes, share: float, rng: np.random.Generator) -> Classes:
    quota = QUOTA_IN_GRAPH if len(graph.edges) else QUOTA_IN_TABLE
    return [rng.permutation(members)[:quota] for members in classes]


def _mix(graph: Graph, classes: Classes, share: float, rng: np.random.Generator) -> Classes:
    factors = rng.permutation(np.resize(MIX_FACTORS, len(classes)))
    return [
        rng.permutation(members)[: _count(members, min(share * factor, 0.9))]
        for members, factor in zip(classes, factors, strict=True)
    ]


def _highest(
    values: np.ndarray, classes: Classes, share: float, rng: np.random.Generator
) -> Classes:
    """The nodes with the highest values, whatever their class. No class gets fewer than two."""
    rank = np.argsort(np.lexsort([rng.random(len(values)), -values]))
    known = np.concatenate(classes)
    last = np.sort(rank[known])[_count(known, share) - 1]
    ordered = [members[np.argsort(rank[members])] for members in classes]
    return [members[: max(2, np.count_nonzero(rank[members] <= last))] for members in ordered]


def _long(graph: Graph, classes: Classes, share: float, rng: np.random.Generator) -> Classes:
    return _highest(np.array(list(map(len, graph.texts))), classes, share, rng)


def _popular(graph: Graph, classes: Classes, share: float, rng: np.random.Generator) -> Classes:
    return _highest(graph.degrees, classes, share, rng)


def _first(graph: Graph, classes: Classes, share: float, rng: np.random.Generator) -> Classes:
    return [members[: _count(members, share)] for members in classes]


def _snowball(graph: Graph, classes: Classes, share: float, rng: np.random.Generator) -> Classes:
    return [patches(graph, nodes, _count(nodes, share), SNOWBALL_SIZE, rng) for nodes in classes]


def _easy(graph: Graph, classes: Classes, share: float, rng: np.random.Generator) -> Classes:
    from sklearn.feature_extraction.text import TfidfVectorizer

    weights = TfidfVectorizer(stop_words="english").fit_transform(graph.texts)
    chosen = []
    for members in classes:
        closeness = weights[members] @ np.asarray(weights[members].mean(axis=0)).ravel()
        nearer = members[np.argsort(-closeness, kind="stable")[: max(2, len(members) // 2)]]
        chosen.append(rng.permutation(nearer)[: _count(members, share)])
    return chosen


LABELLINGS: dict[str, Labelling] = {
    "random": _random,
    "quota": _quota,
    "mix": _mix,
    "long": _long,
    "popular": _popular,
    "first": _first,
    "snowball": _snowball,
    "easy": _easy,
}
