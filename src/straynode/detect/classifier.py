"""The classifier of the known classes. Detectors with no `fit` of their own share its weights."""

from typing import Any

import numpy as np
import torch
from pydantic import ValidationError

from straynode.detect.task import Scores, Task
from straynode.errors import InputError
from straynode.files import Arrays
from straynode.gnn.feed import Feed
from straynode.gnn.network import Network
from straynode.gnn.spec import ClassifierSpec
from straynode.gnn.train import Loss, fit_classifier


def fit(task: Task) -> Arrays:
    return trained(task, feed_of(task)).arrays()


def feed_of(task: Task, **overrides: Any) -> Feed:
    """`overrides` replace entries of `task.network`."""
    try:
        spec = ClassifierSpec(**task.network | overrides)
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(": ".join(map(str, ["gnn", *problem["loc"], problem["msg"]]))) from None
    return Feed(task.graph.adjacency, task.features, spec.for_classes(len(task.graph.classes)))


def training_nodes(task: Task, feed: Feed) -> np.ndarray:
    """No label is held back unless an epoch is to be chosen on it."""
    return task.labelled if feed.spec.select == "last" else task.train


def trained(task: Task, feed: Feed, penalty: Loss | None = None) -> Network:
    return fit_classifier(
        feed,
        task.graph.labels,
        training_nodes(task, feed),
        task.validation,
        classes=len(task.graph.classes),
        seed=task.seed,
        penalty=penalty,
    )


def restored(state: Arrays, task: Task, feed: Feed) -> Network:
    return Network(feed, len(task.graph.classes)).restore(state)


def logits_of(state: Arrays, task: Task, **overrides: Any) -> torch.Tensor:
    """Every node's logits, with frozen weights and batch-norm statistics."""
    feed = feed_of(task, **overrides)
    return restored(state, task, feed).predict(feed)


def doubt(logits: torch.Tensor) -> torch.Tensor:
    """1 - max softmax, in double precision: in single, confident nodes would tie at zero."""
    return 1 - logits.double().softmax(1).amax(1)


def as_scores(score: torch.Tensor, logits: torch.Tensor) -> Scores:
    outputs = logits.detach().cpu().numpy()
    return Scores(score.detach().cpu().numpy(), outputs.argmax(axis=1), outputs=outputs)
