"""Unit vectors, and exact search among them."""

import numpy as np

# Fewer queries would read the pool too often, and more similarities would leave the cache.
FEWEST_QUERIES, SIMILARITIES_AT_ONCE = 32, 4_000_000


def unit(rows: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Rows of length one. A row that is zero but for rounding stays near zero."""
    return np.divide(rows, np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-8)[:, None], out=out)


def exact_nearest(pool: np.ndarray, queries: np.ndarray, count: int) -> np.ndarray:
    """For each query the `count` nearest rows of `pool`, or all if it has fewer; nearest first."""
    nearest = np.empty((len(queries), min(count, len(pool))), np.int64)
    step = max(FEWEST_QUERIES, SIMILARITIES_AT_ONCE // len(pool))
    for start in range(0, len(queries), step):
        similarity = queries[start : start + step] @ pool.T
        for column in nearest[start : start + step].T:
            column[:] = similarity.argmax(axis=1)
            similarity[np.arange(len(column)), column] = -np.inf
    return nearest


def nearest(pool: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """`exact_nearest`, with the cosine to each."""
    near = exact_nearest(pool, queries, count)
    return near, np.column_stack([cosines(pool[column], queries) for column in near.T])


def cosines(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Of each row with the same row of the other."""
    return np.einsum("ij,ij->i", left, right)
