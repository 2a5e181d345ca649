"""Which nodes an annotator asks about, and which of the answers it keeps."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import entr
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from straynode.graph.matrices import averaging_matrix, gcn_matrix

DENSITY_WEIGHT = 0.33
CONFIDENCE_MARGIN = 0.1
DAMPING, PAGERANK_STEPS = 0.85, 50


@dataclass(frozen=True, eq=False)
class Pool:
    """The `nodes` to choose from. `probabilities` are a trained classifier's, for every node."""

    nodes: np.ndarray
    adjacency: csr_array
    features: np.ndarray
    classes: int
    probabilities: np.ndarray | None
    seed: int


def select(pool: Pool, strategy: str, budget: int) -> np.ndarray:
    """The `budget` best nodes, the best first.

    pagerank, degree: 0.33 rank(density) + 0.67 rank(centrality), as in LLMGNN.
    density: nearness to the centre of one of as many clusters as there are classes.
    featprop: the medoids of twice-propagated features (Wu et al., 2019).
    entropy: of the trained classifier's prediction.
    hybrid: PageRank plus being a medoid, among the least confident nodes, as in LLMTTT.
    """
    nodes, budget = pool.nodes, min(budget, len(pool.nodes))
    if strategy in ("pagerank", "degree"):
        central = pagerank(pool.adjacency) if strategy == "pagerank" else pool.adjacency.sum(axis=1)
        density = -_clusters(pool.features[nodes], budget, pool.seed)[1]
        score = DENSITY_WEIGHT * rankdata(density) + (1 - DENSITY_WEIGHT) * rankdata(central[nodes])
    elif strategy == "density":
        score = -_clusters(pool.features[nodes], pool.classes, pool.seed)[1]
    elif strategy == "featprop":
        score = _medoids(pool.adjacency, pool.features, nodes, budget, pool.seed)
    elif strategy == "random":
        score = np.random.default_rng(pool.seed).random(len(nodes))
    else:
        assert pool.probabilities is not None
        probabilities = pool.probabilities[nodes]
        if strategy == "entropy":
            score = entr(probabilities).sum(axis=1)
        else:
            score = _hybrid(pool, probabilities.max(axis=1), budget)
    return nodes[np.argsort(-score, kind="stable")[:budget]]


def pagerank(adjacency: csr_array) -> np.ndarray:
    walk = averaging_matrix(adjacency).T
    restart = (1 - DAMPING) / adjacency.shape[0]
    # A node with no link would otherwise keep all that it is given, and rank as an average one.
    linked = adjacency.sum(axis=1) > 0
    rank = np.full(adjacency.shape[0], 1 / adjacency.shape[0])
    for _ in range(PAGERANK_STEPS):
        rank = restart + DAMPING * (walk @ (rank * linked))
    return rank / rank.sum()


def post_filter(labels: np.ndarray, confidence: np.ndarray, drop: int) -> np.ndarray:
    """The positions left after dropping `drop` annotations, one at a time (LLMGNN).

    The one to go has the least rank(confidence) + rank(label entropy lost with it). Among equals
    it is the last, and it is never a class's only one.
    """
    kept = np.arange(len(labels))
    for _ in range(drop):
        counts = np.bincount(labels[kept])[labels[kept]]
        if counts.max() == 1:
            break
        # The commoner a node's class, the less entropy is lost with it.
        score = np.where(counts > 1, rankdata(confidence[kept]) + rankdata(-counts), np.inf)
        kept = np.delete(kept, len(kept) - 1 - np.argmin(score[::-1]))
    return kept


def _hybrid(pool: Pool, confidence: np.ndarray, budget: int) -> np.ndarray:
    unsure = np.flatnonzero(confidence < np.sort(confidence)[budget - 1] + CONFIDENCE_MARGIN)
    adjacency = pool.adjacency[pool.nodes][:, pool.nodes]
    central = pagerank(adjacency)[unsure]
    medoids = _medoids(adjacency, pool.features[pool.nodes], unsure, budget, pool.seed)
    score = np.full(len(pool.nodes), -np.inf)
    score[unsure] = (central - central.min()) / (np.ptp(central) or 1) + medoids
    return score


def _medoids(
    adjacency: csr_array, features: np.ndarray, nodes: np.ndarray, count: int, seed: int
) -> np.ndarray:
    """1 for the node nearest to each cluster's centre, and 0 for the rest of `nodes`."""
    matrix = gcn_matrix(adjacency)
    cluster, distance = _clusters(matrix[nodes] @ (matrix @ features), count, seed)
    order = np.argsort(distance, kind="stable")
    nearest = order[np.unique(cluster[order], return_index=True)[1]]
    return np.isin(np.arange(len(nodes)), nearest).astype(float)


def _clusters(features: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's k-means cluster, and its distance to that cluster's centre."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # repeated texts leave clusters empty
        means = KMeans(min(count, len(features)), max_iter=30, random_state=seed).fit(features)
    return means.labels_, np.linalg.norm(features - means.cluster_centers_[means.labels_], axis=1)
