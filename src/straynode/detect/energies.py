"""The energy score, its propagation, and the loss that pushes outliers' energy up."""

from dataclasses import dataclass

import numpy as np
import torch

from straynode.detect.classifier import as_scores, logits_of, training_nodes
from straynode.detect.task import Outliers, Scores, Task
from straynode.errors import InputError
from straynode.files import Arrays
from straynode.gnn.feed import Feed
from straynode.gnn.step import Step
from straynode.gnn.train import Loss
from straynode.graph.matrices import averaging_matrix
from straynode.graph.model import adjacency, undirected
from straynode.graph.operators import propagate


@dataclass(frozen=True, eq=False)
class Examples:
    """Outliers to train on: these nodes of this feed."""

    feed: Feed
    nodes: np.ndarray


def energy(logits: torch.Tensor) -> torch.Tensor:
    return -logits.logsumexp(1)


def propagated_energy(state: Arrays, task: Task, steps: int, keep: float) -> Scores:
    _check_propagation(steps, keep)
    logits = logits_of(state, task)
    return as_scores(propagate(energy(logits), task.graph.adjacency, steps, keep), logits)


def attached(task: Task, feed: Feed, outliers: Outliers) -> Examples:
    """The outliers as nodes of a second graph, which leaves the real nodes' feed as it is."""
    size = len(task.graph) + len(outliers.features)
    edges = undirected(np.concatenate([task.graph.edges, outliers.edges]))
    features = np.concatenate([task.features, outliers.features], dtype=np.float32)
    larger = Feed(adjacency(edges, size), features, feed.spec)
    return Examples(larger, np.arange(len(task.graph), size))


def real_outliers(task: Task, feed: Feed) -> Examples:
    """The exposure nodes, and the user's outlier texts as nodes with no edges."""
    if task.outliers is not None and len(task.outliers.features):
        texts = attached(task, feed, task.outliers)
        return Examples(texts.feed, np.concatenate([task.exposure, texts.nodes]))
    if not len(task.exposure):
        raise InputError(
            "gnnsafe++ and nodesafe++ train on real outliers: name an exposure class, "
            "or give a file of outlier texts"
        )
    return Examples(feed, task.exposure)


def margin_loss(
    task: Task,
    feed: Feed,
    outliers: Examples,
    *,
    weight: float,
    margin_known: float,
    margin_outlier: float,
    steps: int,
    keep: float,
) -> Loss:
    """weight * (mean (E - margin_known)+^2 on training nodes + mean (margin_outlier - E)+^2 on
    outliers), where E is the propagated energy."""
    _check_propagation(steps, keep)
    if weight < 0:
        raise InputError(f"the weight of the energy loss must be 0 or more, not {weight}")
    if margin_known > margin_outlier:
        raise InputError(
            f"margin_known ({margin_known}) must not exceed margin_outlier ({margin_outlier}): "
            "known nodes have the lower energy"
        )
    matrices = {each: averaging_matrix(each.adjacency, keep) for each in {feed, outliers.feed}}
    train = training_nodes(task, feed)

    def loss(step: Step) -> torch.Tensor:
        known, outlying = (
            step.propagated(energy, step.draw(nodes), matrices[each], steps, each)
            for each, nodes in [(feed, train), (outliers.feed, outliers.nodes)]
        )
        too_high, too_low = (known - margin_known).relu(), (margin_outlier - outlying).relu()
        return weight * (too_high.square().mean() + too_low.square().mean())

    return loss


def _check_propagation(steps: int, keep: float) -> None:
    if steps < 0 or not 0 <= keep <= 1:
        raise InputError(
            f"energy propagation needs steps of 0 or more and keep from 0 to 1, "
            f"not {steps} and {keep}"
        )
