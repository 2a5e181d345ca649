"""The random walk over links and similar texts, from fitted or new nodes to the fitted ones."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from straynode.detect.blend.vectors import fit_space, text_vectors
from straynode.detect.ridge import one_hot, small_classes_first
from straynode.encode.cosine import unit
from straynode.encode.similar import TextIndex
from straynode.files import Arrays
from straynode.graph.matrices import scaled
from straynode.graph.model import Graph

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


@dataclass(frozen=True, eq=False)
class Nodes:
    """Nodes to be judged, fitted or new: their vectors, their nearest fitted texts and their walk.

    A row of `walk` adds up to at most 1, and the rest of the step stays at the node.
    """

    features: np.ndarray
    vectors: np.ndarray
    points: np.ndarray
    similar: np.ndarray
    closeness: np.ndarray
    walk: csr_array
    surroundings: np.ndarray
    link_trust: float

    @property
    def context(self) -> np.ndarray:
        """What the texts around each node are about."""
        return CONTEXT_LENGTH * unit(self.surroundings)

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
    surroundings: np.ndarray
    link_trust: float
    neighbours: int

    @classmethod
    def of(cls, graph: Graph, features: np.ndarray, without: str = "") -> tuple[Self, Nodes]:
        space = fit_space(graph.texts, features, without != "words")
        vectors = text_vectors(space, graph.texts, features)
        points = unit(vectors @ space["axes"])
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
        walk, surroundings = ground.walk(similar, closeness, graph.adjacency), points
        for _ in range(CONTEXT_STEPS):
            ground = replace(ground, surroundings=surroundings)
            surroundings = step(walk, surroundings, points, CONTEXT_RESTART)
        parts = features, vectors, points, similar, closeness, walk, surroundings
        return ground, Nodes(*parts, ground.link_trust)

    def place(self, texts: list[str], features: np.ndarray, links: csr_array) -> Nodes:
        """New nodes. `links` has a row for each, and a column for each fitted node."""
        vectors = text_vectors(self.space, texts, features)
        points = unit(vectors @ self.space["axes"])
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
            surroundings=np.vstack([self.surroundings[used], new.surroundings]),
        )

    def walk(
        self, similar: np.ndarray, closeness: np.ndarray, links: csr_array, by_text: float = 1
    ) -> csr_array:
        """Only the share `by_text` of the steps to similar texts is taken."""
        mutual = closeness >= self.reach[similar]
        weights = (ONE_SIDED + mutual) * self.text_weight[similar]
        to_links = links.data * self.link_weight[links.indices]
        links = csr_array((to_links, links.indices, links.indptr), links.shape)
        own = _damped(np.diff(links.indptr))
        # A step along a link may go to a similar text too, so that an isolated node can take one.
        link_share = MOST_LINK_SHARE * self.link_trust
        a_link = link_share / (own * links.sum(axis=1) + TEXT_AMONG_LINKS)
        a_text = by_text * (1 - link_share + TEXT_AMONG_LINKS * a_link)
        weights *= (a_text / weights.sum(axis=1))[:, None]
        starts = np.arange(0, similar.size + 1, self.neighbours)
        to_texts = csr_array((weights.ravel(), similar.ravel(), starts), links.shape)
        return (scaled(links, own * a_link) + to_texts).astype(np.float32)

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
        return Nodes(
            features, vectors, points, similar, closeness, walk, surroundings, self.link_trust
        )


def step(
    walk: csr_array,
    values: np.ndarray,
    own: np.ndarray,
    restart: float,
    counted: np.ndarray | None = None,
) -> np.ndarray:
    """One step of personalised PageRank. It is a weighted mean, so degree does not scale it.

    A neighbour that is not `counted` has zeros as its `values`, and leaves its share to the node.
    """
    moved = walk.sum(axis=1) if counted is None else walk @ counted
    mean = walk @ values
    mean *= 1 - restart
    mean += (1 - (1 - restart) * moved)[:, None] * own
    return mean


def smooth(
    walk: csr_array, own: np.ndarray, restart: float, counted: np.ndarray | None = None
) -> np.ndarray:
    """Takes steps until about a sixth of the weight is still under way."""
    mask = np.float32(1) if counted is None else counted[:, None]
    values = own * mask
    for _ in range(round(1.6 / restart)):
        values = step(walk, values, own, restart, counted) * mask
    return values


def link_agreement(
    adjacency: csr_array, vectors: np.ndarray, labels: np.ndarray, labelled: np.ndarray
) -> float:
    """How much linked texts say about a node's class, as a share of what its own text says."""
    targets = one_hot(labels[labelled], labels[labelled].max() + 1)
    targets -= targets.mean(axis=0)
    own, links = vectors[labelled], adjacency[labelled]
    others = targets @ (targets.T @ own) - np.square(targets).sum(axis=1, keepdims=True) * own
    degrees = links.sum(axis=1)
    others[degrees == 0] = 0
    around = scaled(links, 1 / degrees.clip(1)) @ vectors
    return float(np.clip(np.vdot(others, around) / max(np.vdot(others, own), 1e-6), 0, 1))


def _damped(degrees: np.ndarray) -> np.ndarray:
    return degrees.clip(1).astype(np.float32) ** -HUB_POWER
