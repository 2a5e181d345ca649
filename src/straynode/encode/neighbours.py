"""Nearest neighbours by cosine similarity, without an all-pairs step."""

import hnswlib
import numpy as np

LINKS_PER_NODE = 24
# A search costs as much as an insert of the same width, and there are far fewer of them.
INSERT_WIDTH, SEARCH_WIDTH = 128, 384


class NeighbourIndex:
    """An HNSW index. Vectors are numbered in the order that they were added."""

    def __init__(self, width: int, capacity: int) -> None:
        self._index = hnswlib.Index("cosine", width)
        self._index.init_index(capacity, LINKS_PER_NODE, INSERT_WIDTH, random_seed=0)

    def add(self, vectors: np.ndarray) -> None:
        # Concurrent inserts would make the index, and so the results, differ between runs.
        self._index.add_items(vectors, num_threads=1)

    def nearest(self, queries: np.ndarray, count: int) -> np.ndarray:
        """For each query the `count` nearest vectors, or all if there are fewer; nearest first."""
        count = min(count, self._index.get_current_count())
        if count == 0:
            return np.empty((len(queries), 0), np.int64)
        self._index.set_ef(max(SEARCH_WIDTH, 2 * count))
        return self._index.knn_query(queries, count)[0].astype(np.int64)
