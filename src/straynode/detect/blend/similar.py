"""The most similar of a bounded set of vectors, a block of queries at a time."""

import numpy as np

BLOCK_ENTRIES = 1 << 22


def most_similar(
    vectors: np.ndarray, references: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each node the `count` most similar of the nodes `references`, never itself."""
    count = min(count, len(references) - 1)
    targets = vectors[references].T
    column = np.full(len(vectors), -1)
    column[references] = np.arange(len(references))
    nodes = np.empty((len(vectors), count), np.int64)
    similarities = np.empty((len(vectors), count), np.float32)
    step = max(1, BLOCK_ENTRIES // len(references))
    for start in range(0, len(vectors), step):
        rows = slice(start, start + step)
        block = vectors[rows] @ targets
        own = np.flatnonzero(column[rows] >= 0)
        block[own, column[rows][own]] = -np.inf
        best = np.argpartition(block, -count, axis=1)[:, -count:]
        nodes[rows], similarities[rows] = references[best], np.take_along_axis(block, best, 1)
    return nodes, similarities
