"""Detector training beside PyG's `GCNConv(cached=True)`, with the same model, data and epochs.

PyG is given a CSR matrix, which is its faster form. The time covers building the operators,
every epoch with its validation pass, and the prediction.
"""

import copy
import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import generated
import numpy as np
import torch
from measure import ARXIV, CORA, Rows, compared, measured
from torch.nn.functional import cross_entropy
from torch.nn.init import xavier_uniform_

from straynode.detect import classifier
from straynode.detect.task import Task
from straynode.gnn.spec import NetworkSpec
from straynode.graph.model import Graph, undirected
from straynode.hardware import device

# The known classes of the data set of each size.
CLASSES = {CORA: 4, ARXIV: 11}


def rows(_: Path) -> Rows:
    for size in CLASSES:
        repeats = 3 if size == CORA or torch.cuda.is_available() else 1
        (ours, found), (theirs, expected) = (
            measured(training, train, size, repeats=repeats) for train in (with_straynode, with_pyg)
        )
        path = f"Training on {size[0]:,} nodes, {NetworkSpec().epochs} epochs, beside PyG"
        yield compared(path, ours, theirs)
        yield "… accuracy", f"{found:.1%}", f"{expected:.1%}"


def training(train: Callable[[Task], torch.Tensor], size: tuple[int, int]) -> Callable[[], float]:
    # Loads lazy imports and the device's kernels.
    train(replace(generated_task(CORA), network={"epochs": 2}))
    task = generated_task(size)

    def accuracy() -> float:
        # A copy of the graph has no adjacency matrix from an earlier repeat.
        predicted = train(replace(task, graph=replace(task.graph))).argmax(1).cpu().numpy()
        return (predicted == task.graph.labels)[len(task.train) + len(task.validation) :].mean()

    return accuracy


def generated_task(size: tuple[int, int]) -> Task:
    """The first fifth of the nodes is labelled."""
    (nodes, edges), classes, rng = size, CLASSES[size], np.random.default_rng(1)
    order, names = rng.permutation(nodes), [""] * nodes
    pairs = np.argsort(order)[generated.links(nodes, edges, classes, rng)]
    graph = Graph(names, names, order % classes, [""] * classes, undirected(pairs))
    train, validation = np.split(np.arange(nodes // 10 * 2), 2)
    vectors = generated.vectors(graph.labels, rng)
    return Task(graph, vectors, train, validation, network=NetworkSpec().model_dump())


def with_straynode(task: Task) -> torch.Tensor:
    feed = classifier.feed_of(task)
    return classifier.trained(task, feed).predict(feed)


def with_pyg(task: Task) -> torch.Tensor:
    from torch_geometric.nn import GCNConv
    from torch_geometric.utils import to_torch_csr_tensor

    spec, edges = NetworkSpec(**task.network), task.graph.edges
    arrays = task.features, np.concatenate([edges, edges[:, ::-1]]).T.copy(), task.graph.labels
    features, links, labels, train, validation = (
        torch.as_tensor(array, device=device()) for array in (*arrays, task.train, task.validation)
    )
    warnings.filterwarnings("ignore", "Sparse")
    links = to_torch_csr_tensor(links, size=len(features))
    first = GCNConv(features.shape[1], spec.hidden, cached=True)
    norm = torch.nn.BatchNorm1d(spec.hidden)
    last = GCNConv(spec.hidden, len(task.graph.classes), cached=True)
    torch.manual_seed(task.seed)
    for layer in (first, last):  # straynode's initial weights, so that the accuracies compare
        layer.lin.weight.data.copy_(xavier_uniform_(torch.empty(layer.lin.weight.T.shape)).T)
    model = torch.nn.ModuleList([first, norm, last]).to(device())
    optimiser = torch.optim.Adam(
        model.parameters(), lr=spec.learning_rate, weight_decay=spec.weight_decay
    )

    def forward(training: bool) -> torch.Tensor:
        model.train(training)
        with torch.set_grad_enabled(training):
            return last(norm(first(features, links)).relu(), links)

    best = math.inf
    for _ in range(spec.epochs):
        optimiser.zero_grad()
        cross_entropy(forward(True)[train], labels[train]).backward()
        optimiser.step()
        loss = cross_entropy(forward(False)[validation], labels[validation]).item()
        if loss < best:
            best, weights = loss, copy.deepcopy(model.state_dict())
    model.load_state_dict(weights)
    return forward(False)
