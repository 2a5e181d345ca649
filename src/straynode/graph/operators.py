"""Sparse matrices that move values along edges. SciPy builds them, and torch multiplies."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, eye_array
from torch.nn.functional import embedding_bag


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


class Operator:
    """A constant sparse matrix: `operator @ values` is differentiable in `values`.

    When the matrix is some rows of a square one, `own` gives the column of each row's own node.
    """

    def __init__(
        self, matrix: csr_array, *, own: np.ndarray | None = None, symmetric: bool = False
    ) -> None:
        self.matrix = matrix
        self.own = own
        self._symmetric = symmetric
        self._tensors: dict[torch.device, list[torch.Tensor]] = {}

    @cached_property
    def transposed(self) -> "Operator":
        return Operator(self.matrix.T.tocsr())

    def __matmul__(self, values: torch.Tensor) -> torch.Tensor:
        if values.ndim == 1:
            return _Product.apply(self, values[:, None])[:, 0]
        return _Product.apply(self, values)

    def multiply(self, values: torch.Tensor) -> torch.Tensor:
        """A bag of weighted embeddings is a sparse row's product, by a faster kernel than CSR's."""
        if values.device not in self._tensors:
            parts = self.matrix.indices, self.matrix.indptr, np.asarray(self.matrix.data, "f")
            self._tensors[values.device] = [torch.from_numpy(p).to(values.device) for p in parts]
        columns, starts, weights = self._tensors[values.device]
        return embedding_bag(
            columns,
            values.detach().contiguous(),
            starts,
            mode="sum",
            per_sample_weights=weights,
            include_last_offset=True,
        )


class _Product(torch.autograd.Function):
    """torch's own backward pass would transpose the matrix again on every call."""

    @staticmethod
    def forward(context: Any, operator: Operator, values: torch.Tensor) -> torch.Tensor:
        context.operator = operator
        return operator.multiply(values)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[None, torch.Tensor]:
        operator = context.operator
        return None, (operator if operator._symmetric else operator.transposed) @ gradients[0]


def receptive_field(
    matrix: csr_array, nodes: np.ndarray, hops: int, fanout: int | None, rng: np.random.Generator
) -> tuple[np.ndarray, list[Operator]]:
    """The nodes that rows `nodes` of `matrix`^hops read, and the operators to apply in turn.

    With `fanout`, each node reads a sample of its neighbours.
    """
    operators: list[Operator] = []
    for _ in range(hops):
        rows = matrix[nodes] if fanout is None else sample_entries(matrix[nodes], fanout, rng)
        sources, columns = np.unique(np.concatenate([rows.indices, nodes]), return_inverse=True)
        block = csr_array((rows.data, columns[: rows.nnz], rows.indptr), (len(nodes), len(sources)))
        operators.insert(0, Operator(block, own=columns[rows.nnz :]))
        nodes = sources
    return nodes, operators


def propagate(values: torch.Tensor, adjacency: csr_array, steps: int, keep: float) -> torch.Tensor:
    """Apply `averaging_matrix(adjacency, keep)` to `values`, `steps` times."""
    operator = Operator(averaging_matrix(adjacency, keep))
    for _ in range(steps):
        values = operator @ values
    return values
