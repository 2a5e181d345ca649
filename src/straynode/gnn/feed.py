"""A graph and its features, in the form that a backbone reads."""

from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array, eye_array

from straynode.gnn.spec import DGL_BACKBONES, NetworkSpec
from straynode.graph.matrices import gcn_matrix, with_self_loops
from straynode.graph.operators import Operator, receptive_field
from straynode.hardware import device

_MATRICES = {
    "gcn": gcn_matrix,
    "sage": lambda adjacency: adjacency,
    "gat": with_self_loops,
    "mlp": lambda adjacency: eye_array(adjacency.shape[0], dtype=np.float32, format="csr"),
}


class Feed:
    """`adjacency` must be symmetric, with no self-loops. Reuse a feed: it keeps what it derives."""

    def __init__(self, adjacency: csr_array, features: np.ndarray, spec: NetworkSpec) -> None:
        self.spec = spec
        self.adjacency = adjacency
        self.device = torch.device("cpu") if spec.backbone in DGL_BACKBONES else device()
        self.sampled = len(features) > spec.full_batch_nodes
        self.features = self.tensor(np.require(features, np.float32, ["C", "W"]))
        self.operator = Operator(_MATRICES[spec.backbone](adjacency), symmetric=True)
        self._rows: dict[bytes, Operator] = {}
        self._fields: dict[
            tuple[int, bytes, int], tuple[csr_array, np.ndarray, list[Operator]]
        ] = {}

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, device=self.device)

    @cached_property
    def first_hop(self) -> torch.Tensor:
        """A GCN's first aggregation involves no weights, so training computes it once."""
        return self.features if self.spec.backbone == "mlp" else self.operator @ self.features

    def rows(self, nodes: np.ndarray) -> Operator:
        """The part of `operator` that computes `nodes`."""
        key = nodes.tobytes()
        if key not in self._rows:
            self._rows[key] = Operator(self.operator.matrix[nodes], own=nodes)
        return self._rows[key]

    def field(
        self, matrix: csr_array, nodes: np.ndarray, hops: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, list[Operator]]:
        """`receptive_field`: sampled anew on a large graph, otherwise exact and kept."""
        if self.sampled:
            return receptive_field(matrix, nodes, hops, self.spec.fanout, rng)
        key = (id(matrix), nodes.tobytes(), hops)
        if key not in self._fields:  # Holding `matrix` keeps its id from being reused.
            self._fields[key] = (matrix, *receptive_field(matrix, nodes, hops, None, rng))
        return self._fields[key][1:]
