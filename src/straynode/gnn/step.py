"""What a loss sees of the network: logits for the nodes that it asks for."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from scipy.sparse import csr_array

from straynode.gnn.feed import Feed
from straynode.gnn.network import Network, seeded
from straynode.gnn.spec import DGL_BACKBONES

TYPICAL_NODES = 1024


class Step:
    """One forward pass. A loss that picks its nodes with `draw` works on graphs of any size.

    `epoch` counts from 0. `first` holds the first layer's outputs, which depend on the weights
    alone, so that one epoch's validation and the next one's training can share them.
    """

    def __init__(
        self,
        network: Network,
        feed: Feed,
        epoch: int,
        rng: np.random.Generator,
        first: dict[Feed, torch.Tensor],
    ) -> None:
        self.network = network
        self.feed = feed
        self.epoch = epoch
        self._rng = rng
        self._first = first
        self._hidden: dict[Feed, torch.Tensor] = {}
        self._aside = False

    @contextmanager
    def aside(self, seed: int) -> Iterator["Step"]:
        """This step for an added loss term, which can then change training only by its gradient.

        Its passes leave batch norm's running statistics alone, and draw from random streams of
        their own. Nodes appended to the training graph are normalised as the others are.
        """
        step = copy.copy(self)
        step._aside, step._rng = True, np.random.default_rng([seed, self.epoch, 1])
        with seeded(int(step._rng.integers(2**63))):
            yield step

    def draw(self, nodes: np.ndarray) -> np.ndarray:
        """All of `nodes` in full-batch training, and a random batch of them when sampling."""
        size = self.feed.spec.batch_size
        if not self.feed.sampled or len(nodes) <= size:
            return nodes
        return self._rng.choice(nodes, size, replace=False)

    def logits(self, nodes: np.ndarray, feed: Feed | None = None) -> torch.Tensor:
        """The logits of `nodes`, in the training feed or in another one."""
        feed = feed or self.feed
        nodes = np.asarray(nodes, np.int64)
        if feed.sampled:
            return self._sampled_logits(nodes, feed)
        layers = self.network.layers
        if feed not in self._first:
            with torch.enable_grad():
                self._first[feed] = (
                    layers[0](feed.operator, feed.features)
                    if feed.spec.backbone in DGL_BACKBONES
                    else layers[0](None, feed.first_hop)
                )
        if feed not in self._hidden:
            middle = [feed.operator] * (len(layers) - 2)
            typical = [slice(len(self.feed.features))] * (len(layers) - 1) if self._aside else []
            self._hidden[feed] = self.network.hidden(
                self._first[feed], middle, typical, tracked=not self._aside
            )
        return layers[-1](feed.rows(nodes), self._hidden[feed])

    def propagated(
        self,
        function: Callable[[torch.Tensor], torch.Tensor],
        nodes: np.ndarray,
        matrix: csr_array,
        hops: int,
        feed: Feed | None = None,
    ) -> torch.Tensor:
        """Rows `nodes` of `matrix`^hops @ function(logits), from only the logits that they read."""
        sources, operators = (feed or self.feed).field(matrix, nodes, hops, self._rng)
        values = function(self.logits(sources, feed))
        for operator in operators:
            values = operator @ values
        return values

    def _sampled_logits(self, nodes: np.ndarray, feed: Feed) -> torch.Tensor:
        layers, matrix = self.network.layers, feed.operator.matrix
        # A batch's own statistics would centre away what sets its nodes, outliers above all, apart
        # from the rest. So batch norm reads nodes drawn from the whole graph.
        size = len(self.feed.features)
        count = min(size, TYPICAL_NODES) if self.network.training and feed.spec.batch_norm else 0
        targets = np.concatenate([nodes, self._rng.choice(size, count, replace=False)])
        sources, operators = feed.field(matrix, targets, len(layers) - 1, self._rng)
        typical: list[np.ndarray] = []
        rows = np.arange(len(nodes), len(targets))
        for operator in reversed(operators) if count else ():
            rows = np.asarray(operator.own)[rows]
            typical.insert(0, rows)
        if feed.spec.backbone in DGL_BACKBONES:
            sources, (operator,) = feed.field(matrix, sources, 1, self._rng)
            first = layers[0](operator, feed.features[sources])
        else:
            first = layers[0](None, feed.first_hop.index_select(0, feed.tensor(sources)))
        hidden = self.network.hidden(first, operators[:-1], typical, tracked=not self._aside)
        return layers[-1](operators[-1], hidden)[: len(nodes)]
