"""Groups strange nodes into candidate classes, describes each, and keeps its number and name."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from straynode.detect.space import centre_cosines, large_points, text_points
from straynode.encode.cosine import unit
from straynode.encode.rows import LARGE, Matrix, by_blocks, is_large, product
from straynode.graph.model import Graph
from straynode.text.terms import KEY_TERMS, key_terms

TYPICAL_MEMBERS, NAMING_TERMS = 5, 3
# A new node must come as near as all but this share of a group's members do, and nearer than all
# but that share of the labelled nodes.
FRINGE, LABELLED_IN_REACH = 0.1, 0.05
LABELS_COMPARED = 1_000
# Two fits' groups are the same one if this share of the smaller's members is in both.
SHARED_MEMBERS = 1 / 3


@dataclass(frozen=True)
class Group:
    """`members` holds ids, the most typical first; a detector of format 1 has only `typical`.

    A new node joins if its cosine with `centre` is `reach` or more. One with no edges is compared
    by text alone, with `text_centre` and `text_reach`.
    """

    number: int
    size: int
    name: str
    terms: list[str]
    typical: list[str]
    centre: list[float]
    reach: float
    text_centre: list[float]
    text_reach: float
    members: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Judged:
    """Unlabelled nodes, with their scores, their likeliest classes and whether each is flagged."""

    nodes: np.ndarray
    scores: np.ndarray
    predicted: np.ndarray
    flagged: np.ndarray


def name_from(terms: list[str]) -> str:
    """What a group is called until an LLM names it."""
    return ", ".join(terms[:NAMING_TERMS])


def labelled_mean(graph: Graph, features: Matrix) -> np.ndarray:
    """The origin that a group's centres are measured from."""
    return features[graph.labels >= 0].mean(axis=0)


def positions(
    features: Matrix, nodes: np.ndarray, links: csr_array, origin: np.ndarray
) -> np.ndarray:
    """Unit vectors: a node's text plus the mean of its neighbours'. `links` has a row a node."""
    degrees = links.sum(axis=1)[:, None]
    around = (product(links, features) - degrees * origin) / degrees.clip(1)
    return unit(features[nodes] - origin + around)


def find_groups(
    graph: Graph,
    features: Matrix,
    judged: Judged,
    earlier: Sequence[Group] = (),
    last_number: int = 0,
    points: Matrix | None = None,
) -> list[Group]:
    """The groups, by number. One that an earlier fit had keeps its number and name.

    The others are numbered from the largest down, after `earlier`'s and after `last_number`.
    A large graph's nodes must be in no order, and are compared by `points` if it has those.
    """
    origin = labelled_mean(graph, features)
    members = _members(graph, features, judged, points)
    found = _described(graph, features, members, origin)
    return numbered(found, earlier, max([last_number, *(group.number for group in earlier)]))


def join_groups(
    groups: Sequence[Group],
    features: np.ndarray,
    nodes: np.ndarray,
    links: csr_array,
    origin: np.ndarray,
) -> np.ndarray:
    """The number of each node's nearest group, or 0 if it is out of that group's reach.

    Only the features of the node and of its neighbours, which its row of `links` names, are read.
    """
    if not groups:
        return np.zeros(len(nodes), np.int64)
    linked = np.diff(links.indptr)[:, None] > 0
    points = positions(features, nodes, links, origin)
    closeness = np.where(
        linked,
        points @ np.array([group.centre for group in groups]).T,
        points @ np.array([group.text_centre for group in groups]).T,
    )
    reaches = np.where(linked, *np.array([(group.reach, group.text_reach) for group in groups]).T)
    nearest = np.arange(len(nodes)), closeness.argmax(axis=1)
    numbers = np.array([group.number for group in groups])[nearest[1]]
    return np.where(closeness[nearest] >= reaches[nearest], numbers, 0)


def numbers_of(groups: Sequence[Group], ids: list[str]) -> np.ndarray:
    """The number of the group that has each id as a member, or 0."""
    numbers = {id_: group.number for group in groups for id_ in group.members}
    return np.array([numbers.get(id_, 0) for id_ in ids], np.int64)


def _members(
    graph: Graph, features: Matrix, judged: Judged, points: Matrix | None
) -> list[np.ndarray]:
    """The clusters, largest first."""
    if np.count_nonzero(judged.flagged) < 2:
        return []
    from straynode.detect.clustering import clusters_of

    scores, known = np.full(len(graph), np.nan), graph.labels.copy()
    flagged = np.zeros(len(graph), bool)
    scores[judged.nodes], known[judged.nodes] = judged.scores, judged.predicted
    flagged[judged.nodes] = judged.flagged
    if is_large(len(graph)):
        nodes = np.arange(len(graph))
        points = large_points(graph.texts, features) if points is None else points
    else:
        nodes = _shuffled(graph, np.arange(len(graph)))
        graph = graph.subgraph(nodes)
        points = text_points(graph.texts, features[nodes])
    clusters = clusters_of(graph, points, scores[nodes], known[nodes], flagged[nodes])
    members = [nodes[clusters == index] for index in range(clusters.max() + 1)]
    return sorted(members, key=len, reverse=True)


def _shuffled(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """An arbitrary order that does not depend on the order of the file's rows."""

    def key(node: int) -> tuple[int, str]:
        return zlib.crc32(graph.texts[node].encode(errors="replace")), graph.ids[node]

    return np.array(sorted(nodes.tolist(), key=key), np.int64)


def _some_labelled(graph: Graph) -> np.ndarray:
    """The same share of every class, but two nodes at least."""
    labelled = _shuffled(graph, np.flatnonzero(graph.labels >= 0))
    share = LABELS_COMPARED / len(labelled)
    classes = [labelled[graph.labels[labelled] == index] for index in range(graph.labels.max() + 1)]
    return np.concatenate([nodes[: max(2, round(share * len(nodes)))] for nodes in classes])


def _described(
    graph: Graph, features: Matrix, members: list[np.ndarray], origin: np.ndarray
) -> list[Group]:
    if not members:
        return []

    def in_context(nodes: np.ndarray) -> np.ndarray:
        return by_blocks(
            lambda at: positions(features, nodes[at], graph.adjacency[nodes[at]], origin),
            len(nodes),
            512,
        )

    labelled = _some_labelled(graph)
    others, other_texts = in_context(labelled), unit(features[labelled] - origin)
    texts = [[graph.texts[node] for node in nodes[:LARGE]] for nodes in members]
    groups = []
    for nodes, terms in zip(members, key_terms(texts, graph.texts[:LARGE]), strict=True):
        points = in_context(nodes)
        centre, reach = _extent(points, others)
        ids = [graph.ids[node] for node in nodes[np.argsort(-points @ centre, kind="stable")]]
        text_centre, text_reach = _extent(unit(features[nodes] - origin), other_texts)
        name, typical = name_from(terms), ids[:TYPICAL_MEMBERS]
        groups.append(
            Group(0, len(ids), name, terms, typical, centre, reach, text_centre, text_reach, ids)
        )
    return groups


def _extent(members: np.ndarray, labelled: np.ndarray) -> tuple[list[float], float]:
    """Centre and reach. A member is measured against the others' centre, as a new node would be."""
    total = members.sum(axis=0, keepdims=True)
    centre, closeness = unit(total)[0], centre_cosines(members, total, np.ones(1, np.float32))
    least = np.quantile(labelled @ centre, 1 - LABELLED_IN_REACH)
    return centre.tolist(), float(max(np.quantile(closeness, FRINGE), least))


def numbered(found: list[Group], earlier: Sequence[Group], last_number: int) -> list[Group]:
    from scipy.optimize import linear_sum_assignment

    before = [set(group.members or group.typical) for group in earlier]
    shared = np.zeros((len(found), len(earlier)))
    for row, column in np.ndindex(shared.shape):
        count = len(before[column].intersection(found[row].members))
        enough = SHARED_MEMBERS * min(found[row].size, len(before[column]))
        shared[row, column] = count * (count >= enough)
    pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
    same = {row: earlier[column] for row, column in pairs if shared[row, column]}
    groups = []
    for row, group in enumerate(found):
        if row in same:
            old = same[row]
            # The terms that it may be named after stay first.
            terms = list(dict.fromkeys(old.terms[:NAMING_TERMS] + group.terms))[:KEY_TERMS]
            groups.append(replace(group, number=old.number, name=old.name, terms=terms))
        else:
            last_number += 1
            groups.append(replace(group, number=last_number))
    return sorted(groups, key=lambda group: group.number)
