"""The pairs that edge completion looks at. Outlier i is node `len(graph) + i`."""

import numpy as np

from straynode.encode.cosine import exact_nearest
from straynode.encode.neighbours import NeighbourIndex

DISTANT_PER_OUTLIER = 3
# Up to here, one pass over the nodes takes a small part of the time that indexing them would.
INDEX_FROM_OUTLIERS = 5_000


def candidate_pairs(features: np.ndarray, outlier_features: np.ndarray, count: int) -> np.ndarray:
    """Each outlier with its `count` nearest real nodes and nearest outliers, larger end first."""
    size = len(features)
    nearest = np.hstack(
        [
            _nearest(features, outlier_features, count),
            _nearest(outlier_features, outlier_features, count + 1) + size,
        ]
    )
    return _pairs(nearest, size)


def distant_pairs(features: np.ndarray, outlier_features: np.ndarray, seed: int) -> np.ndarray:
    """Pairs that serve as negatives: the least similar of a random few, real nodes and outliers."""
    rng = np.random.default_rng(seed)
    partners = []
    for pool, offset in ((features, 0), (outlier_features, len(features))):
        drawn = rng.integers(len(pool), size=(len(outlier_features), 3 * DISTANT_PER_OUTLIER))
        similarity = np.einsum("od,opd->op", outlier_features, pool[drawn])
        farthest = similarity.argsort(axis=1, kind="stable")[:, :DISTANT_PER_OUTLIER]
        partners.append(np.take_along_axis(drawn, farthest, axis=1) + offset)
    return _pairs(np.hstack(partners), len(features))


def without(pairs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The rows of `pairs` that are not in `others`. Both have the larger end first."""
    return pairs[~np.isin(pairs[:, 0] << 32 | pairs[:, 1], others[:, 0] << 32 | others[:, 1])]


def _nearest(pool: np.ndarray, queries: np.ndarray, count: int) -> np.ndarray:
    if len(queries) <= INDEX_FROM_OUTLIERS:
        return exact_nearest(pool, queries, count)
    index = NeighbourIndex(pool.shape[1], len(pool))
    index.add(pool)
    return index.nearest(queries, count)


def _pairs(partners: np.ndarray, size: int) -> np.ndarray:
    outliers = np.repeat(np.arange(len(partners)) + size, partners.shape[1])
    pairs = np.sort(np.column_stack([outliers, partners.ravel()]), axis=1)[:, ::-1]
    return np.unique(pairs[pairs[:, 0] != pairs[:, 1]], axis=0)
