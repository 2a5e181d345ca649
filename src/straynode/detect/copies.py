"""Finds copies and near-copies, so that each text counts once."""

import hashlib
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from straynode.detect.task import Arrivals, Task
from straynode.encode.cosine import cosines
from straynode.encode.rows import Matrix, Rows, by_blocks, compact, picked
from straynode.encode.similar import TextIndex
from straynode.graph.model import UNLABELLED, Graph, undirected

SET_APART = -1
# Distances are shares of that between two random texts, which makes them alike for any encoder.
SAME_VECTOR, NEAR = 0.002, 0.15
# Of the shorter text's runs of characters, the longer may lack a typo's worth and a few more.
RUN, CHARACTERS_READ = 5, 3_000
TYPO, FEW_MORE = 6, 0.01
# Of the two texts' runs, this share must be in both.
OVERLAP = 0.7
NEIGHBOURS, CANDIDATES, ROUNDS = 6, 1_500, 4
SAMPLE = 1_000
# A search in bytes may be out by this much of a cosine.
ROUNDING = 0.01
NO_LETTERS = re.compile(r"[\W\d_]+")


@dataclass(frozen=True, eq=False)
class Copies:
    """`originals` holds one node for each set of copies, in an order that ignores the file's.

    `place` is each node's position among them, or `SET_APART` if it has no text to be judged by.
    """

    originals: np.ndarray
    place: np.ndarray

    @classmethod
    def among(cls, graph: Graph, features: np.ndarray) -> Self:
        """Near-copies whose labels differ stay apart."""
        keys = text_keys(graph.texts)
        nodes = np.flatnonzero(~are_blank(graph.texts, features))
        ids = np.array(graph.ids, np.dtypes.StringDType())[nodes].argsort().argsort()
        nodes = nodes[np.lexsort([ids, features[nodes, 0], keys[nodes]])]
        place = np.full(len(graph), SET_APART)
        if not len(nodes):
            return cls(nodes, place)
        scale = typical_distance(features, nodes)
        # With a user's own vectors, equal texts need not be copies.
        is_first = np.append(True, np.diff(keys[nodes]) != 0)
        later = np.flatnonzero(~is_first)
        alike = _cosines_of(features, nodes[later], nodes[later - 1])
        is_first[later] = 1 - alike > SAME_VECTOR * scale + 1e-4
        distinct, exact = nodes[is_first], is_first.cumsum() - 1
        labels = _commonest(graph.labels[nodes], exact, len(distinct))
        texts = [graph.texts[node] for node in distinct.tolist()]
        sets = _near_copies(texts, picked(features, distinct), scale)
        usual = _commonest(labels, sets, len(distinct))[sets]
        codes = sets * (len(graph.classes) + 1) + np.where(labels == UNLABELLED, usual, labels) + 1
        # The shortest text of a set is the one with the fewest trimmings.
        order = np.argsort(list(map(len, texts)), kind="stable")
        chosen = order[np.unique(codes[order], return_index=True)[1]]
        originals = np.sort(chosen)
        place[nodes] = originals.searchsorted(chosen)[np.unique(codes, return_inverse=True)[1]][
            exact
        ]
        return cls(distinct[originals], place)

    def labels(self, graph: Graph) -> np.ndarray:
        """Each set's commonest label."""
        kept = self.place != SET_APART
        return _commonest(graph.labels[kept], self.place[kept], len(self.originals))

    def once(self, graph: Graph) -> Graph:
        """A node for each set, with the links of all its members."""
        unlinked = replace(graph, edges=graph.edges[:0]).subgraph(self.originals)
        return replace(unlinked, labels=self.labels(graph), edges=_moved(graph.edges, self.place))

    def task(self, whole: Task) -> Task:
        outliers = whole.outliers
        if outliers:
            place = np.append(self.place, len(self.originals) + np.arange(len(outliers.texts)))
            outliers = replace(outliers, edges=_moved(outliers.edges, place))
        features = whole.features[self.originals]
        return replace(whole, graph=self.once(whole.graph), features=features, outliers=outliers)

    def places_of(self, nodes: np.ndarray) -> np.ndarray:
        return np.setdiff1d(self.place[nodes], SET_APART)

    def arrivals(
        self, texts: list[str], features: np.ndarray, rows: np.ndarray, ends: np.ndarray
    ) -> Arrivals:
        """New node `rows[i]` links to node `ends[i]`, where new nodes count on after the old."""
        old, count = len(self.place), len(texts)
        is_old = ends < old
        places = self.place[ends[is_old]]
        kept = places != SET_APART
        to_old = link_matrix(rows[is_old][kept], places[kept], (count, len(self.originals)))
        among = link_matrix(rows[~is_old], ends[~is_old] - old, (count, count))
        return Arrivals(texts, features, to_old, among)


def link_matrix(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    rows, columns = np.divmod(np.unique(rows.astype(np.int64) * shape[1] + columns), shape[1])
    starts = rows.searchsorted(np.arange(shape[0] + 1)).astype(np.int32)
    return csr_array((np.ones(len(rows), np.float32), columns.astype(np.int32), starts), shape)


def _moved(edges: np.ndarray, place: np.ndarray) -> np.ndarray:
    ends = place[edges]
    return undirected(ends[(ends != SET_APART).all(axis=1)])


def node_keys(graph: Graph) -> np.ndarray:
    """A number for each node: from its text, or from its id if another node has that text too."""
    uses, nodes = Counter(graph.texts), zip(graph.texts, graph.ids, strict=True)
    return text_keys([text if uses[text] == 1 else id_ for text, id_ in nodes])


def text_keys(texts: list[str]) -> np.ndarray:
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), np.int64)


def are_blank(texts: list[str], features: np.ndarray) -> np.ndarray:
    """Texts with nothing in them, unless their vectors differ, as only a user's own can."""
    blank = np.array([not text or text.isspace() for text in texts], bool)
    vectors = features[blank]
    return blank & bool(len(vectors) and (vectors @ vectors[0]).min() > 0.99)


def typical_distance(features: np.ndarray, nodes: np.ndarray) -> float:
    """1 - the mean cosine of two of the distinct vectors of `nodes`, which are in no order."""
    sample = np.unique(features[nodes[:: 1 + len(nodes) // SAMPLE]], axis=0)
    return max(float(1 - np.square(sample.mean(axis=0)).sum()), 1e-6)


def is_near_copy(first: str, second: str, distance: float) -> bool:
    """`distance` is that of their vectors, as a share of the typical one."""
    if distance > NEAR:
        return False
    shorter, longer = sorted(map(_runs, (first, second)), key=len)
    if not shorter:
        return distance <= SAME_VECTOR
    shared = len(shorter & longer)
    missing = len(shorter) - shared
    return missing <= TYPO + FEW_MORE * len(shorter) and shared >= OVERLAP * (len(longer) + missing)


@lru_cache(4_096)
def _runs(text: str) -> set[str]:
    letters = NO_LETTERS.sub(" ", unicodedata.normalize("NFKC", text[:CHARACTERS_READ]).casefold())
    letters = letters.strip()
    return {letters[at : at + RUN] for at in range(max(bool(letters), len(letters) - RUN + 1))}


def _near_copies(texts: list[str], features: Matrix, scale: float) -> np.ndarray:
    """Each text's set.

    In a large burst, each text's neighbours are only a part of it. So one text of each set that
    was found is searched for again.
    """
    sets, searched = np.arange(len(texts)), np.arange(len(texts))
    for _ in range(ROUNDS):
        if len(searched) < 2:
            break
        vectors, count = picked(features, searched), min(NEIGHBOURS, len(searched) - 1)
        vectors = (
            compact(vectors.__getitem__, len(vectors)) if isinstance(vectors, Rows) else vectors
        )
        index = TextIndex.of(vectors, CANDIDATES)
        near, closeness = index.search(vectors, count, np.arange(len(searched)))
        rows, columns = np.nonzero(1 - closeness <= NEAR * scale + ROUNDING)
        # Two texts that list each other are compared once.
        others = near[rows, columns]
        is_echo = (others < rows) & (near[others] == rows[:, None]).any(axis=1)
        nodes = searched[rows[~is_echo]], searched[others[~is_echo]]
        found = zip(*nodes, (1 - _cosines_of(features, *nodes)) / scale, strict=True)
        pairs = [(a, b) for a, b, apart in found if is_near_copy(texts[a], texts[b], apart)]
        if not pairs:
            break
        ends = sets[np.array(pairs).T]
        joined = coo_array((np.ones(len(pairs)), tuple(ends)), shape=(len(texts),) * 2)
        sets = connected_components(joined, directed=False)[1][sets]
        _, firsts, sizes = np.unique(sets, return_index=True, return_counts=True)
        searched = firsts[sizes > 1]
    return sets


def _cosines_of(features: Matrix, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return by_blocks(lambda at: cosines(features[left[at]], features[right[at]]), len(left))


def _commonest(labels: np.ndarray, sets: np.ndarray, count: int) -> np.ndarray:
    """Each set's commonest label. A tie goes to the class that comes first by name."""
    labelled = labels != UNLABELLED
    classes = labels.max(initial=0) + 1
    codes, uses = np.unique(sets[labelled] * classes + labels[labelled], return_counts=True)
    pairs = np.array(np.divmod(codes[np.argsort(-uses, kind="stable")], classes))
    found, firsts = np.unique(pairs[0], return_index=True)
    commonest = np.full(count, UNLABELLED)
    commonest[found] = pairs[1, firsts]
    return commonest
