"""Sorts strange nodes into as many clusters as they hold, on the scales of the known classes.

Tight clumps of flagged nodes are the seeds. In each round, clusters that look like one class
merge, and every doubtful node joins its nearest cluster or none. A clump of false alarms loses
its members, while a new class also gains those of its nodes that were not flagged.

Both decisions are logistic models, fitted and tuned on public data sets with held-out classes. They
read ratios to the known classes' own similarities and sizes, and so suit any encoder.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from straynode.detect.space import (
    Scales,
    centre_cosines,
    mean_within,
    membership,
    whitened,
)
from straynode.detect.wording import with_words, word_presence
from straynode.encode.similar import text_neighbours
from straynode.graph.model import Graph

NONE = -1
SMALLEST, MOST_SEEDS, NEIGHBOURS = 3, 3_000, 10
ROUNDS, REWHITENED_AT, SHRINKAGE = 6, 2, 3
# A cluster is clearly a class from this share of a large class's size. It then takes in any node
# that is nearer to it than to every class, by more where the known classes crowd each other.
CLEAR_SIZE, CLEAR_SHRINKAGE, CLEAR_MARGIN, SCORE_BONUS = 0.15, 1, 0.3, 0.03
# But none whose cosine is more standard deviations below its members' than this.
CLEAR_REACH, CLEAR_ROUNDS = 3, 4
# Scores above the first may join a cluster, and those below the second stand for their class.
DOUBTFUL, ORDINARY = 0.4, 0.85
SCORE_RANGE = (-1, 4)
# Of the similarity within a known class, the share that the members of a seed have on average.
SEED_SIMILARITY = 0.9
SIZE_BONUS = 0.03
# Whatever else speaks for it: the cosine that two clusters' centres need, with noise allowed for,
# and the share of a member's cosine with its centre that a newcomer needs.
LEAST_ALIGNMENT, LEAST_TYPICALITY = 0.1, 0.4
# A cluster's mean is taken as if it had this many more members, of a clump of false alarms.
PRIOR_MEMBERS, PRIOR_SCORE = 2, 1.5
# The log-odds at which a node joins: lower while clusters still grow.
JOINS_AT_FIRST, JOINS_AT_LAST = -1.2, -0.8
JOINING = {
    "constant": -5.1,
    "margin": 1.45,
    "typicality": 1.53,
    "score": 0.7,
    "labels_nearby": -0.1,
    "size": 0.66,
    "cluster_score": 1.18,
    "cluster_score_by_size": -0.14,
    "cluster_labels_nearby": -0.18,
    "cluster_labels_nearby_by_size": -0.97,
}
MERGING = {
    "constant": 3.3,
    "similarity": -0.38,
    "alignment": 1.6,
    "crowding": -1.3,
    "larger": -0.35,
    "contact": 3.5,
    "contact_by_size": 0.65,
    "size": 0.3,
    "oversize": -3.0,
    "rarity": -1.2,
}


@dataclass(frozen=True, eq=False)
class Surroundings:
    """`nearest` averages over a doubtful node's nearest nodes; other rows are empty.

    `labels_nearby` is the labelled share of those, over that of all unflagged nodes.
    `class_size` is that of a rather large known class.
    """

    doubtful: np.ndarray
    scores: np.ndarray
    nearest: csr_array
    labels_nearby: np.ndarray
    class_size: float


def cluster(
    graph: Graph, points: np.ndarray, scores: np.ndarray, known: np.ndarray, flagged: np.ndarray
) -> np.ndarray:
    """Each node's cluster, or `NONE`. `known` is its label or predicted class.

    `scores` are N(0, 1) for known nodes, and NaN for a node that is in no cluster for certain.
    """
    around = _surroundings(graph, points, scores, known, flagged)
    known = np.where(flagged | (scores > ORDINARY), NONE, known)
    compared = whitened(points, known, SHRINKAGE)
    scales = Scales.of(compared, graph.labels)
    clusters = _seeds(compared, flagged, scales)
    for turn in range(ROUNDS):
        if (clusters == NONE).all():
            break
        if turn == REWHITENED_AT:
            compared = whitened(points, _after(known, clusters), SHRINKAGE)
            scales = Scales.of(compared, graph.labels)
        if turn:
            clusters = _merged(compared, clusters, around, scales)
        nearest, odds = _joining(compared, clusters, known, around, scales)
        bar = JOINS_AT_LAST if turn == ROUNDS - 1 else JOINS_AT_FIRST
        clusters = _large_enough(around.doubtful[odds > bar], nearest[odds > bar], len(graph))
    clusters = _filled(graph, points, clusters, known, around)
    nodes = np.flatnonzero(np.isin(clusters, clusters[flagged]) & (clusters != NONE))
    return _large_enough(nodes, clusters[nodes], len(graph))


def log_odds(weights: dict[str, float], **evidence: np.ndarray | float) -> np.ndarray:
    terms = (weights[name] * value for name, value in evidence.items())
    return np.asarray(sum(terms, weights["constant"]))


def _surroundings(
    graph: Graph, points: np.ndarray, scores: np.ndarray, known: np.ndarray, flagged: np.ndarray
) -> Surroundings:
    is_doubtful, labelled = flagged | (scores > DOUBTFUL), graph.labels >= 0
    order, doubtful = np.argsort(is_doubtful, kind="stable"), np.flatnonzero(is_doubtful)
    count = min(NEIGHBOURS, math.isqrt(len(graph)))
    found = order[text_neighbours(points[order], count, first=len(graph) - len(doubtful))]
    places = np.repeat(doubtful, count), found.ravel()
    nearest = csr_array((np.full(found.size, 1 / count, np.float32), places), (len(graph),) * 2)
    sizes = np.bincount(known[~flagged & (known >= 0)])
    return Surroundings(
        doubtful=doubtful,
        scores=np.nan_to_num(scores).clip(*SCORE_RANGE),
        nearest=nearest,
        labels_nearby=nearest @ labelled / labelled[~flagged].mean(),
        class_size=float(np.quantile(sizes, 0.75).clip(1)),
    )


def _seeds(points: np.ndarray, flagged: np.ndarray, scales: Scales) -> np.ndarray:
    """Average linkage among the first flagged nodes."""
    nodes = np.flatnonzero(flagged)[:MOST_SEEDS]
    distances = squareform((1 - points[nodes] @ points[nodes].T).clip(0), checks=False)
    tree = linkage(distances, "average")
    clumps = fcluster(tree, 1 - SEED_SIMILARITY * scales.within, "distance")
    return _large_enough(nodes, clumps, len(points))


def _filled(
    graph: Graph, points: np.ndarray, clusters: np.ndarray, known: np.ndarray, around: Surroundings
) -> np.ndarray:
    """Clear clusters also take the unlabelled nodes that the detector took for ordinary."""
    sizes = np.bincount(clusters[clusters != NONE])
    if not (is_clear := sizes >= CLEAR_SIZE * around.class_size).any():
        return clusters
    points, first = whitened(points, _after(known, clusters), CLEAR_SHRINKAGE), known.max() + 1
    labels, words = graph.labels, word_presence(graph.texts)
    scales = Scales.of(points, labels)
    bar = CLEAR_MARGIN * scales.between / scales.within - SCORE_BONUS * (around.scores - 1)
    for _ in range(CLEAR_ROUNDS):
        members = membership(_after(known, clusters), first + len(sizes))
        closeness = centre_cosines(points, members @ points, members.T.toarray())
        fits = with_words(closeness, words, members, labels) / math.sqrt(scales.within)
        nearest = fits[:, first:].argmax(axis=1)
        own = closeness[np.arange(len(graph)), first + nearest]
        margin = fits[:, first:].max(axis=1) - fits[:, :first].max(axis=1)
        inside, counts = members[first:], members.sum(axis=1)[first:].clip(1)
        mean = inside @ own / counts
        least = mean - CLEAR_REACH * np.sqrt((inside @ own**2 / counts - mean**2).clip(0))
        is_near = (margin > bar) & (own > least[nearest])
        clusters = np.where((labels < 0) & is_clear[nearest] & is_near, nearest, clusters)
    return clusters


def _merged(
    points: np.ndarray, clusters: np.ndarray, around: Surroundings, scales: Scales
) -> np.ndarray:
    """Merge the likeliest pair, for as long as one is more likely one class than two."""
    members = membership(clusters, clusters.max() + 1)
    sums, sizes = members @ points, members.sum(axis=1)
    contacts = (members @ around.nearest @ members.T).toarray()
    products, contacts = sums @ sums.T, contacts + contacts.T
    while len(sizes) > 1:
        odds = _merging(products, contacts, sizes, around, scales)
        kept, gone = sorted(np.unravel_index(odds.argmax(), odds.shape))
        if odds[kept, gone] < 0:
            break
        renumbered = np.insert(np.arange(len(sizes) - 1), gone, kept)
        fold = membership(renumbered, len(sizes) - 1)
        products, contacts = (fold @ (fold @ pairs).T for pairs in (products, contacts))
        clusters, sizes = np.append(renumbered, NONE)[clusters], fold @ sizes
    return clusters


def _merging(
    products: np.ndarray,
    contacts: np.ndarray,
    sizes: np.ndarray,
    around: Surroundings,
    scales: Scales,
) -> np.ndarray:
    """For each pair of clusters, the log-odds that they are one class."""
    within, across = mean_within(products, sizes), products / np.outer(sizes, sizes)
    smaller, alignment = np.minimum.outer(sizes, sizes), across / np.sqrt(np.outer(within, within))
    contact = np.sqrt(contacts / smaller)
    size = np.log(np.add.outer(sizes, sizes) / around.class_size)
    odds = log_odds(
        MERGING,
        similarity=across / scales.within,
        alignment=np.log(alignment.clip(LEAST_ALIGNMENT)),
        crowding=scales.between / scales.within,
        larger=np.log(np.maximum.outer(sizes, sizes)),
        contact=contact,
        contact_by_size=contact * np.log(smaller),
        size=size.clip(-2.5),
        oversize=size.clip(0),
        rarity=np.clip(1 - np.log(sizes.sum() / around.class_size), 0, 2),
    )
    related = (alignment > LEAST_ALIGNMENT) & ~np.eye(len(sizes), dtype=bool)
    return np.where(related, odds, -np.inf)


def _joining(
    points: np.ndarray,
    clusters: np.ndarray,
    known: np.ndarray,
    around: Surroundings,
    scales: Scales,
) -> tuple[np.ndarray, np.ndarray]:
    """Each doubtful node's nearest cluster, and the log-odds that both are of one new class."""
    nodes, labels, first = around.doubtful, _after(known, clusters), known.max() + 1
    members = membership(labels, labels.max() + 1)
    sums, sizes = members @ points, members.sum(axis=1)[first:]
    closeness = centre_cosines(points[nodes], sums, members[:, nodes].T.toarray()) / math.sqrt(
        scales.within
    )
    nearest = (closeness[:, first:] + SIZE_BONUS * np.log(sizes)).argmax(axis=1)
    own, size = closeness[np.arange(len(nodes)), first + nearest], np.log(sizes[nearest])
    within = mean_within(sums[first:] @ sums[first:].T, sizes)[nearest]

    def cluster_mean(values: np.ndarray, prior: float) -> np.ndarray:
        totals = (members @ values)[first:] + PRIOR_MEMBERS * prior
        return (totals / (sizes + PRIOR_MEMBERS))[nearest]

    score, labels_nearby = cluster_mean(around.scores, PRIOR_SCORE), around.labels_nearby
    typicality = own * np.sqrt(scales.within / within)
    odds = log_odds(
        JOINING,
        margin=(own - closeness[:, :first].max(axis=1)).clip(-1, 0.6),
        typicality=np.log(typicality.clip(LEAST_TYPICALITY)),
        score=around.scores[nodes],
        labels_nearby=labels_nearby[nodes],
        size=size,
        cluster_score=score,
        cluster_score_by_size=score * size,
        cluster_labels_nearby=cluster_mean(labels_nearby, 1),
        cluster_labels_nearby_by_size=cluster_mean(labels_nearby, 1) * size,
    )
    return nearest, np.where(typicality > LEAST_TYPICALITY, odds, -np.inf)


def _after(known: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """One label a node, with the clusters numbered after the known classes."""
    return np.where(clusters == NONE, known, known.max() + 1 + clusters)


def _large_enough(nodes: np.ndarray, clumps: np.ndarray, size: int) -> np.ndarray:
    """Every node's cluster, numbered from 0, if `nodes` are in `clumps` and the small ones go."""
    kept = np.bincount(clumps, minlength=1)[clumps] >= SMALLEST
    clusters = np.full(size, NONE)
    clusters[nodes[kept]] = np.unique(clumps[kept], return_inverse=True)[1]
    return clusters
