"""The network: graph layers, with batch norm, ReLU and dropout between them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import nn

from straynode.files import Arrays
from straynode.gnn.feed import Feed
from straynode.gnn.spec import DGL_BACKBONES
from straynode.graph.operators import Operator


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for this block, and leave the caller's random stream as it was."""
    with torch.random.fork_rng(
        devices=[torch.cuda.current_device()] if torch.cuda.is_available() else []
    ):
        torch.manual_seed(seed)
        yield


class GraphConvolution(nn.Module):
    """A H W + b (Kipf and Welling, 2017). With the identity for A, it is a plain linear layer."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs)))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, operator: Operator | None, values: torch.Tensor) -> torch.Tensor:
        """With no operator, `values` have been aggregated already."""
        if operator is not None:
            targets, sources = operator.matrix.shape
            inputs, outputs = self.weight.shape
            if sources * outputs < targets * inputs:  # Take the order with the smaller result.
                return operator @ (values @ self.weight) + self.bias
            values = operator @ values
        return torch.addmm(self.bias, values, self.weight)


class Network(nn.Module):
    """A new network for `feed`'s features and spec, on its device."""

    def __init__(self, feed: Feed, classes: int, seed: int = 0) -> None:
        super().__init__()
        spec = feed.spec
        widths = [feed.features.shape[1], *[spec.hidden] * (spec.layers - 1), classes]
        with seeded(seed):
            if spec.backbone in DGL_BACKBONES:
                from straynode.gnn.dgl_layers import dgl_layers

                self.layers = nn.ModuleList(dgl_layers(spec, widths))
            else:
                self.layers = nn.ModuleList(GraphConvolution(*pair) for pair in pairwise(widths))
        norm = partial(nn.BatchNorm1d, momentum=spec.momentum) if spec.batch_norm else nn.Identity
        self.norms = nn.ModuleList(norm(width) for width in widths[1:-1])
        self.dropout = nn.Dropout(spec.dropout)
        self.to(feed.device)

    def forward(self, feed: Feed, features: torch.Tensor | None = None) -> torch.Tensor:
        """Every node's logits, from the feed's features or from others in their place."""
        first = self.layers[0](feed.operator, feed.features if features is None else features)
        hidden = self.hidden(first, [feed.operator] * (len(self.layers) - 2))
        return self.layers[-1](feed.operator, hidden)

    def hidden(
        self,
        first: torch.Tensor,
        operators: Sequence[Operator],
        typical: Sequence[np.ndarray | slice] = (),
        *,
        tracked: bool = True,
    ) -> torch.Tensor:
        """From the first layer's output to the last layer's input.

        `typical` gives each layer the rows that set batch norm's statistics; by default, all do.
        With `typical`, the running statistics stay as they are unless the pass is `tracked`.
        """
        values = first
        for depth, norm in enumerate(self.norms):
            if depth:
                values = self.layers[depth](operators[depth - 1], values)
            if not isinstance(norm, nn.BatchNorm1d):
                values = values.relu()  # Not in place: validation and training share `first`.
            elif typical and self.training:
                sample = values[typical[depth]]
                if tracked:
                    norm(sample.detach())
                values = _normalise_like(norm, values, sample).relu_()
            else:
                values = norm(values).relu_()
            values = self.dropout(values)
        return values

    @torch.no_grad()
    def predict(self, feed: Feed) -> torch.Tensor:
        """Every node's logits, with no dropout and with batch norm's statistics frozen."""
        return self.eval()(feed)

    def arrays(self) -> Arrays:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def restore(self, arrays: Arrays) -> Self:
        """Load the weights of `arrays()`. Other entries beside them are ignored."""
        self.load_state_dict({name: torch.tensor(arrays[name]) for name in self.state_dict()})
        return self.eval()


def _normalise_like(
    norm: nn.BatchNorm1d, values: torch.Tensor, sample: torch.Tensor
) -> torch.Tensor:
    variance, mean = torch.var_mean(sample, dim=0, correction=0)
    scale = norm.weight * (variance + norm.eps).rsqrt()
    return torch.addcmul(norm.bias - mean * scale, values, scale)
