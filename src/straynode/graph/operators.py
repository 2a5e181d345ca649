"""Multiplies by constant sparse matrices in torch, on whichever device holds the values."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch.nn.functional import embedding_bag

from straynode.graph.matrices import averaging_matrix, sample_entries
from straynode.hardware import device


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
        if len(values) != self.matrix.shape[1]:
            raise ValueError(f"a {self.matrix.shape} matrix cannot multiply {len(values)} rows")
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


def smooth(walk: Operator, values: np.ndarray, steps: int, restart: float) -> np.ndarray:
    """Personalised PageRank. Each result is a weighted mean, so degree does not scale it."""
    smoothed = start = torch.as_tensor(values, dtype=torch.float32, device=device())
    for _ in range(steps):
        smoothed = (walk @ smoothed).lerp_(start, restart)
    return smoothed.cpu().numpy()
