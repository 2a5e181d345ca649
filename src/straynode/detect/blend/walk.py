"""The random walk over links and similar texts, from fitted or new nodes to the fitted ones."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from straynode.detect.blend.vectors import fit_space, graph_points, graph_vectors, text_vectors
from straynode.detect.ridge import one_hot, small_classes_first
from straynode.encode.cosine import unit
from straynode.encode.rows import Matrix, Rows, by_blocks, compact, product, to_bytes
from straynode.encode.similar import TextIndex
from straynode.files import Arrays
from straynode.graph.matrices import scaled
from straynode.graph.model import Graph
from straynode.threads import blocks, in_parallel

NEIGHBOURS, CLOSEST = 20, 10
# The weight of a step to a similar text. It is 1 more if the node is among that text's nearest too.
ONE_SIDED = 0.3
HUB_POWER = 0.3
TEXT_AMONG_LINKS = 0.1
# A new node's class may be missing from the fitted graph, so similar texts say less of it.
NEW_BY_TEXT = 0.3
# The walk's share of steps along links rises from none to the most between these agreements.
AGREEMENTS, MOST_LINK_SHARE = (0.15, 0.95), 0.8
AGREEMENT_SAMPLE = 20_000
CONTEXT_STEPS, CONTEXT_RESTART, CONTEXT_LENGTH = 3, 0.1, 0.8
ROWS_AT_ONCE, COLUMNS_AT_ONCE = 65_536, 8


@dataclass(frozen=True, eq=False)
class Nodes:
    """Nodes to be judged, fitted or new: their vectors, their nearest fitted texts and their walk.

    A row of `walk` adds up to at most 1, and the rest of the step stays at the node.
    `surroundings` are what the texts around each node are about, and `context` is their direction.
    """

    features: Matrix
    vectors: Matrix
    points: Matrix
    similar: np.ndarray
    closeness: np.ndarray
    walk: csr_array
    surroundings: Matrix
    context: Matrix
    link_trust: float

    @property
    def isolation(self) -> np.ndarray:
        return -self.closeness[:, :CLOSEST].mean(axis=1)


@dataclass(frozen=True, eq=False)
class Ground:
    """All that is kept of the fitted nodes, apart from what their labels teach.

    `reach` is a node's cosine to the last of its similar texts. Steps to hubs have small weights.
    """

    space: Arrays
    index: TextIndex
    reach: np.ndarray
    text_weight: np.ndarray
    link_weight: np.ndarray
    surroundings: Matrix
    link_trust: float
    neighbours: int

    @classmethod
    def of(cls, graph: Graph, features: Matrix, without: str = "") -> tuple[Self, Nodes]:
        space = fit_space(graph.texts, features, without != "words")
        vectors = graph_vectors(space, graph.texts, features)
        points = graph_points(space, vectors)
        index = TextIndex.of(points)
        # Fewer in a small graph, where they would reach across whole classes.
        count = min(NEIGHBOURS, math.isqrt(len(graph)))
        similar, closeness = index.search(points, count, np.arange(len(graph)))
        examples = small_classes_first(graph.labels)[:AGREEMENT_SAMPLE]
        trust = np.interp(
            link_agreement(graph.adjacency, vectors, graph.labels, examples), AGREEMENTS, (0, 1)
        )
        ground = cls(
            space=space,
            index=index,
            reach=closeness[:, -1] - 1e-5,
            text_weight=_damped(count + np.bincount(similar.ravel(), minlength=len(graph))),
            link_weight=_damped(graph.degrees),
            surroundings=points,
            link_trust={"links": 0.0, "link_trust": 1.0}.get(without, float(trust)),
            neighbours=count,
        )
        parts = in_parallel(
            lambda rows: ground.walk(similar[rows], closeness[rows], graph.adjacency[rows]),
            blocks(len(graph), ROWS_AT_ONCE),
        )
        walk = vstack(parts, "csr")
        del parts
        before, after = _last_two_steps(walk, points)
        context = compact(lambda rows: _context(after[rows]), len(graph))
        placed = features, vectors, points, similar, closeness, walk, after, context
        return replace(ground, surroundings=before), Nodes(*placed, ground.link_trust)

    def place(self, texts: list[str], features: np.ndarray, links: csr_array) -> Nodes:
        """New nodes. `links` has a row for each, and a column for each fitted node."""
        vectors = text_vectors(self.space, texts, features)
        # In double precision, or the other texts of a batch could change which way a byte rounds.
        points = unit(vectors @ self._axes).astype(np.float32)
        return self._linked(
            features, vectors, points, *self.index.search(points, self.neighbours), links
        )

    def relink(self, nodes: Nodes, rows: np.ndarray, links: csr_array) -> Nodes:
        """Some of `nodes`, with other links."""
        parts = nodes.features, nodes.vectors, nodes.points, nodes.similar, nodes.closeness
        features, vectors, points, similar, closeness = (part[rows] for part in parts)
        return self._linked(features, vectors, points, similar, closeness, links)

    def beside(self, used: np.ndarray, new: Nodes, degrees: np.ndarray) -> Self:
        """The fitted nodes `used`, followed by `new` ones that can be reached by links alone."""
        unreachable = np.zeros(len(degrees), np.float32)
        return replace(
            self,
            reach=np.append(self.reach[used], unreachable),
            text_weight=np.append(self.text_weight[used], unreachable),
            link_weight=np.append(self.link_weight[used], _damped(degrees)),
            surroundings=np.vstack([self.surroundings[used], new.surroundings[:]]),
        )

    def walk(
        self, similar: np.ndarray, closeness: np.ndarray, links: csr_array, by_text: float = 1
    ) -> csr_array:
        """Only the share `by_text` of the steps to similar texts is taken."""
        mutual = closeness >= self.reach[similar]
        weights = (np.float32(ONE_SIDED) + mutual) * self.text_weight[similar]
        to_links = links.data * self.link_weight[links.indices]
        links = csr_array((to_links, links.indices, links.indptr), links.shape)
        own = _damped(np.diff(links.indptr))
        # A step along a link may go to a similar text too, so that an isolated node can take one.
        link_share = MOST_LINK_SHARE * self.link_trust
        a_link = link_share / (own * links.sum(axis=1) + TEXT_AMONG_LINKS)
        a_text = by_text * (1 - link_share + TEXT_AMONG_LINKS * a_link)
        weights *= (a_text / weights.sum(axis=1))[:, None]
        starts = np.arange(0, similar.size + 1, self.neighbours, dtype=np.int32)
        to_texts = csr_array((weights.ravel(), similar.ravel(), starts), links.shape)
        return (scaled(links, own * a_link) + to_texts).astype(np.float32, copy=False)

    @cached_property
    def _axes(self) -> np.ndarray:
        return self.space["axes"].astype(float)

    def _linked(
        self,
        features: np.ndarray,
        vectors: np.ndarray,
        points: np.ndarray,
        similar: np.ndarray,
        closeness: np.ndarray,
        links: csr_array,
    ) -> Nodes:
        walk = self.walk(similar, closeness, links)
        surroundings = step(walk, self.surroundings, points, CONTEXT_RESTART)
        walk = self.walk(similar, closeness, links, NEW_BY_TEXT)
        placed = features, vectors, points, similar, closeness, walk, surroundings
        return Nodes(*placed, _context(surroundings), self.link_trust)


def step(
    walk: csr_array,
    values: Matrix,
    own: np.ndarray,
    restart: float,
    counted: np.ndarray | None = None,
) -> np.ndarray:
    """One step of personalised PageRank. It is a weighted mean, so degree does not scale it.

    A neighbour that is not `counted` has zeros as its `values`, and leaves its share to the node.
    """
    return _moved(walk, values, restart, _staying(walk, restart, counted) * own)


def smooth(
    walk: csr_array, own: np.ndarray, restart: float, counted: np.ndarray | None = None
) -> np.ndarray:
    """Takes steps until about a sixth of the weight is still under way."""
    mask = np.float32(1) if counted is None else counted[:, None]
    values, staying = own * mask, _staying(walk, restart, counted) * own
    for _ in range(round(1.6 / restart)):
        values = _moved(walk, values, restart, staying) * mask
    return values


def link_agreement(
    adjacency: csr_array, vectors: Matrix, labels: np.ndarray, labelled: np.ndarray
) -> float:
    """How much linked texts say about a node's class, as a share of what its own text says."""
    targets = one_hot(labels[labelled], labels[labelled].max() + 1)
    targets -= targets.mean(axis=0)
    own, links = vectors[labelled], adjacency[labelled]
    others = targets @ (targets.T @ own) - np.square(targets).sum(axis=1, keepdims=True) * own
    degrees = links.sum(axis=1)
    others[degrees == 0] = 0
    means = scaled(links, 1 / degrees.clip(1))
    around = by_blocks(lambda rows: product(means[rows], vectors), len(labelled), 512)
    return float(np.clip(np.vdot(others, around) / max(np.vdot(others, own), 1e-6), 0, 1))


def _staying(walk: csr_array, restart: float, counted: np.ndarray | None = None) -> np.ndarray:
    moved = walk.sum(axis=1) if counted is None else walk @ counted
    return (1 - (1 - restart) * moved)[:, None]


def _moved(walk: csr_array, values: Matrix, restart: float, staying: np.ndarray) -> np.ndarray:
    mean = product(walk, values)
    mean *= 1 - restart
    mean += staying
    return mean


def _last_two_steps(walk: csr_array, points: Matrix) -> tuple[Matrix, Matrix]:
    """Of those that give the surroundings. A few columns at a time fit in the CPU's cache."""
    stored = points.stored if isinstance(points, Rows) else points
    steps, shares = (np.empty_like(stored), np.empty_like(stored)), _staying(walk, CONTEXT_RESTART)

    def take(columns: slice) -> None:
        values = np.ascontiguousarray(Rows(stored[:, columns])[:])
        staying = shares * values
        for number in range(-CONTEXT_STEPS, 0):
            values = _moved(walk, values, CONTEXT_RESTART, staying)
            if number >= -2:
                steps[number][:, columns] = values if stored is points else to_bytes(values)

    in_parallel(take, blocks(stored.shape[1], COLUMNS_AT_ONCE))
    return steps if stored is points else (Rows(steps[0]), Rows(steps[1]))


def _context(surroundings: np.ndarray) -> np.ndarray:
    return CONTEXT_LENGTH * unit(surroundings)


def _damped(degrees: np.ndarray) -> np.ndarray:
    return degrees.clip(1).astype(np.float32) ** -HUB_POWER
