"""The network that every enhancer trains on its features."""

import numpy as np

from straynode.encode.cosine import unit
from straynode.gnn.feed import Feed
from straynode.gnn.network import Network
from straynode.gnn.spec import NetworkSpec
from straynode.gnn.train import fit_classifier
from straynode.research.shift.task import ShiftTask


def standardised(features: np.ndarray) -> np.ndarray:
    """Centred unit rows. Some encoders put all texts close together, which slows training."""
    centred = features - features.mean(axis=0)
    return unit(centred, out=centred)


def feed_of(task: ShiftTask, features: np.ndarray, spec: NetworkSpec) -> Feed:
    return Feed(task.graph.adjacency, standardised(features), spec)


def train_classifier(task: ShiftTask, feed: Feed) -> Network:
    """Cross-entropy on the training nodes, keeping the best epoch on ID validation."""
    graph, split = task.graph, task.split
    return fit_classifier(
        feed,
        graph.labels,
        split.train,
        split.validation,
        classes=len(graph.classes),
        seed=task.seed,
    )
