"""ODIN (Liang et al., 2018): MSP at a high temperature, after a nudge towards confidence."""

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from straynode.detect.classifier import as_scores, doubt, feed_of, restored
from straynode.detect.task import Scores, Task
from straynode.errors import InputError
from straynode.files import Arrays


def score(
    state: Arrays, task: Task, *, temperature: float = 1000.0, epsilon: float = 0.0001
) -> Scores:
    """1 - max softmax(z(X - epsilon * sign(g)) / T).

    g is the gradient in X of the cross-entropy between z / T and the predicted classes, over all
    unlabelled nodes at once.
    """
    if temperature <= 0:
        raise InputError(f"odin's temperature must be above 0, not {temperature}")
    feed = feed_of(task)
    network = restored(state, task, feed).requires_grad_(False)
    features = feed.features.detach().requires_grad_()
    logits = network(feed, features)
    scored = logits[feed.tensor(np.setdiff1d(np.arange(len(task.graph)), task.labelled))]
    loss = cross_entropy(scored / temperature, scored.argmax(1), reduction="sum")
    (gradient,) = torch.autograd.grad(loss, features)
    nudged = torch.where(gradient < 0, 1.0, -1.0).mul_(epsilon).add_(feed.features)
    return as_scores(doubt(network(feed, nudged) / temperature), logits)
