"""Clusters a graph's strange nodes: all at once, or a sample that the others then follow."""

import numpy as np

from straynode.detect.blend.walk import AGREEMENT_SAMPLE, link_agreement
from straynode.detect.clusters import NONE, cluster
from straynode.detect.ridge import small_classes_first
from straynode.detect.space import whitening
from straynode.encode.cosine import unit
from straynode.encode.rows import Matrix, Rows, by_blocks, compact, is_large, to_bytes
from straynode.encode.similar import TextIndex
from straynode.graph.matrices import averaging_matrix
from straynode.graph.model import Graph

# Neighbours' texts count for nothing up to the first agreement, and in full from the second.
AGREEMENTS, CONTEXT_LENGTH = (0.15, 0.95), 1.5
# A few labelled and flagged nodes join the sample in any case, so that it lacks no class or flag.
SAMPLE, ALWAYS_DRAWN = 20_000, 100
VOTERS, VOTERS_SEARCHED, SHRINKAGE = 5, 600, 1


def clusters_of(
    graph: Graph, points: Matrix, scores: np.ndarray, known: np.ndarray, flagged: np.ndarray
) -> np.ndarray:
    """As `cluster`. The nodes are in no order, so the first ones are a random sample."""
    points = _with_context(graph, points)
    if not is_large(len(graph)):
        return cluster(graph, points[:], scores, known, flagged)
    is_drawn = np.arange(len(graph)) < SAMPLE
    is_drawn[small_classes_first(graph.labels)[:ALWAYS_DRAWN]] = True
    is_drawn[np.flatnonzero(flagged)[:ALWAYS_DRAWN]] = True
    sample, clusters = np.flatnonzero(is_drawn), np.full(len(graph), NONE)
    judged = scores[sample], known[sample], flagged[sample]
    clusters[sample] = found = cluster(graph.subgraph(sample), points[sample], *judged)

    classes = np.where(flagged[sample], NONE, known[sample])
    classes = np.where(found == NONE, classes, known.max() + 1 + found)
    axes = whitening(points[sample], classes, SHRINKAGE)

    def turned(nodes: np.ndarray) -> Matrix:
        return Rows(by_blocks(lambda at: to_bytes(unit(points[nodes[at]] @ axes)), len(nodes)))

    for kind in (flagged, ~np.isnan(scores) & ~flagged):
        voters, rest = np.flatnonzero(kind & is_drawn), np.flatnonzero(kind & ~is_drawn)
        if len(rest) and (clusters[voters] != NONE).any():
            clusters[rest] = _voted(clusters[voters], turned(voters), turned(rest))
    return clusters


def _with_context(graph: Graph, points: Matrix) -> Matrix:
    """Each text with its neighbours', as far as links join nodes of one class."""
    if not len(graph.edges):
        return points
    labelled = np.flatnonzero(graph.labels >= 0)[:AGREEMENT_SAMPLE]
    agreement = link_agreement(graph.adjacency, points, graph.labels, labelled)
    length = float(np.interp(agreement, AGREEMENTS, (0, CONTEXT_LENGTH)))
    means, whole = averaging_matrix(graph.adjacency, 1 / (1 + length)), points[:]
    return compact(lambda rows: unit(means[rows] @ whole), len(graph))


def _voted(votes: np.ndarray, voters: Matrix, points: Matrix) -> np.ndarray:
    """The commonest vote among each point's nearest voters. A tie goes to the nearer."""
    index = TextIndex.of(voters, VOTERS_SEARCHED)
    cast = votes[index.search(points, min(VOTERS, len(votes)))[0]]
    support = (cast[:, :, None] == cast[:, None]).sum(axis=2)
    return cast[np.arange(len(cast)), support.argmax(axis=1)]
