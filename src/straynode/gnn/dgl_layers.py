"""GraphSAGE and GAT layers. This is the only module that imports DGL."""

import os
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import nn

from straynode.extras import naming_the_extra
from straynode.gnn.spec import NetworkSpec
from straynode.graph.operators import Operator

os.environ["DGLBACKEND"] = "pytorch"  # Otherwise DGL writes a config file into the home folder.
with naming_the_extra("a `gnn.backbone` of sage or gat"):
    import dgl

_BLOCKS: WeakKeyDictionary[Operator, Any] = WeakKeyDictionary()


class DglLayer(nn.Module):
    """A DGL convolution over an operator's entries. Their weights are not used."""

    def __init__(self, convolution: nn.Module) -> None:
        super().__init__()
        self.convolution = convolution

    def forward(self, operator: Operator, values: torch.Tensor) -> torch.Tensor:
        if operator not in _BLOCKS:
            entries = operator.matrix.tocoo()
            ends = torch.from_numpy(entries.col).long(), torch.from_numpy(entries.row).long()
            targets, sources = entries.shape
            _BLOCKS[operator] = dgl.create_block(ends, sources, targets)
        inputs = values if operator.own is None else (values, values[operator.own])
        return self.convolution(_BLOCKS[operator], inputs).flatten(1)


def dgl_layers(spec: NetworkSpec, widths: list[int]) -> list[DglLayer]:
    """Mean-aggregating GraphSAGE (Hamilton et al., 2017) or GAT (Velickovic et al., 2018)."""
    if spec.backbone == "sage":
        return [DglLayer(dgl.nn.SAGEConv(*pair, "mean")) for pair in pairwise(widths)]
    heads = [spec.heads] * (spec.layers - 1) + [1]
    return [
        DglLayer(dgl.nn.GATConv(inputs, outputs // count, count))
        for (inputs, outputs), count in zip(pairwise(widths), heads, strict=True)
    ]
