"""Sparse matrices that move values along edges."""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array


def with_self_loops(adjacency: csr_array) -> csr_array:
    return adjacency + eye_array(adjacency.shape[0], dtype=np.float32, format="csr")


def scaled(matrix: csr_array, rows: np.ndarray, columns: np.ndarray | None = None) -> csr_array:
    """diag(rows) @ matrix @ diag(columns), which shares the indices of `matrix`."""
    factors = np.repeat(rows, np.diff(matrix.indptr))
    if columns is not None:
        factors *= columns[matrix.indices]
    return csr_array((matrix.data * factors, matrix.indices, matrix.indptr), matrix.shape)


def gcn_matrix(adjacency: csr_array) -> csr_array:
    """D^-1/2 (A + I) D^-1/2, where D holds the row sums of A + I."""
    matrix = with_self_loops(adjacency)
    scale = matrix.sum(axis=1) ** -0.5
    return scaled(matrix, scale, scale)


def averaging_matrix(adjacency: csr_array, keep: float = 0.0) -> csr_array:
    """keep * I + (1 - keep) * D^-1 A. A node with no neighbour keeps its whole value."""
    degrees = adjacency.sum(axis=1)
    alone = degrees == 0
    moved = scaled(adjacency, (1 - keep) / np.where(alone, 1, degrees))
    return csr_array(moved + diags_array(np.where(alone, 1, keep)), dtype=np.float32)


def sample_entries(matrix: csr_array, fanout: int, rng: np.random.Generator) -> csr_array:
    """An unbiased estimate of `matrix` with the same row sums and at most `fanout` entries a row.

    Longer rows are sampled systematically, each entry in proportion to its weight.
    """
    lengths = np.diff(matrix.indptr)
    long = np.flatnonzero(lengths > fanout)
    cumulative = np.concatenate([[0], np.cumsum(matrix.data, dtype=np.float64)])
    first, end = matrix.indptr[long, None], matrix.indptr[long + 1, None]
    share = (cumulative[end] - cumulative[first]) / fanout
    marks = cumulative[first] + share * (np.arange(fanout) + rng.random((len(long), 1)))
    drawn = np.minimum(np.searchsorted(cumulative, marks, side="right"), end) - 1
    sample = matrix.copy()
    sample.data[np.repeat(lengths > fanout, lengths)] = 0
    np.add.at(sample.data, drawn, share.astype(sample.dtype))
    sample.eliminate_zeros()
    return sample
