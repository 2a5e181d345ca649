"""GKDE (Zhao et al., 2020): a network of Dirichlet evidence, with a graph-kernel prior."""

import math
from typing import Any

import numpy as np
import torch
from torch.distributions import Dirichlet, kl_divergence
from torch.nn.functional import one_hot

from straynode.detect.classifier import as_scores, feed_of, logits_of, trained, training_nodes
from straynode.detect.task import Scores, Task
from straynode.files import Arrays
from straynode.gnn.network import Network
from straynode.gnn.step import Step
from straynode.gnn.train import Loss, train
from straynode.graph.model import Graph

STUDENT: dict[str, Any] = {"hidden": 16, "heads": 1, "batch_norm": False, "dropout": 0.5}
LEARNING_RATE = 0.01  # With no batch norm, the student needs longer steps than its teacher.
KERNEL_HOPS = 5  # At six hops the kernel is 6e-9, below single precision beside the prior's 1.
WORD_BITS = 64


def fit(task: Task, *, prior_weight: float = 0.001, teacher_weight: float = 1.0) -> Arrays:
    """With alpha = 1 + exp(z) and p = alpha / sum(alpha), minimise the sum of

    - the expected squared error under Dir(alpha), over training nodes;
    - prior_weight * KL(Dir(alpha) || Dir(kernel_prior)), over all nodes;
    - teacher_weight * epoch / epochs * KL(p || the shared classifier's softmax), over all nodes.
    """
    teacher = _teacher_log_probabilities(task)
    feed = feed_of(task, **STUDENT, learning_rate=LEARNING_RATE)
    taught = training_nodes(task, feed)
    prior = feed.tensor(kernel_prior(task.graph, taught))
    classes = len(task.graph.classes)
    everyone = np.arange(len(task.graph))

    def loss_on(labelled: np.ndarray) -> Loss:
        def loss(step: Step) -> torch.Tensor:
            batch = step.draw(labelled)
            targets = one_hot(feed.tensor(task.graph.labels[batch]).long(), classes)
            error = expected_squared_error(_concentration(step.logits(batch)), targets)
            batch = step.draw(everyone)
            alpha = _concentration(step.logits(batch))
            mean = alpha / alpha.sum(1, keepdim=True)
            from_prior = kl_divergence(
                Dirichlet(alpha, validate_args=False), Dirichlet(prior[batch], validate_args=False)
            )
            from_teacher = (mean * (mean.log() - teacher[batch])).sum(1)
            ramp = step.epoch / feed.spec.epochs
            pull = prior_weight * from_prior + teacher_weight * ramp * from_teacher
            return len(labelled) * error.mean() + len(everyone) * pull.mean()

        return loss

    validation = loss_on(task.validation) if len(task.validation) else None
    student = Network(feed, classes, task.seed)
    return train(student, feed, loss_on(taught), validation, seed=task.seed).arrays()


def score(state: Arrays, task: Task) -> Scores:
    """Vacuity: the number of classes / sum(alpha)."""
    logits = logits_of(state, task, **STUDENT)
    return as_scores(1 / _concentration(logits).mean(1), logits)


def expected_squared_error(alpha: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    strength = alpha.sum(1, keepdim=True)
    mean = alpha / strength
    return ((targets - mean).square() + mean * (1 - mean) / (strength + 1)).sum(1)


def kernel_prior(graph: Graph, train_nodes: np.ndarray) -> np.ndarray:
    """1 + the standard normal density at each hop distance, summed over a class's training nodes.

    One breadth-first search serves 64 training nodes, each a bit of a word.
    """
    linked = graph.degrees > 0
    starts, neighbours = graph.adjacency.indptr[:-1][linked], graph.adjacency.indices
    prior = np.ones((len(graph.classes), len(graph)))
    for label, row in enumerate(prior):
        members = train_nodes[graph.labels[train_nodes] == label]
        for offset in range(0, len(members), WORD_BITS):
            sources = members[offset : offset + WORD_BITS]
            reached = np.zeros(len(graph), np.uint64)
            reached[sources] = 1 << np.arange(len(sources), dtype=np.uint64)
            nearer = np.zeros(len(graph), np.uint8)
            for hops in range(KERNEL_HOPS + 1):
                if hops:
                    reached[linked] |= np.bitwise_or.reduceat(reached.take(neighbours), starts)
                within = np.bitwise_count(reached)
                row += (within - nearer) * (math.exp(-(hops**2) / 2) / math.sqrt(2 * math.pi))
                nearer = within
    return prior.T.astype(np.float32, order="C")


def _teacher_log_probabilities(task: Task) -> torch.Tensor:
    feed = feed_of(task)
    return trained(task, feed).predict(feed).log_softmax(1)


def _concentration(logits: torch.Tensor) -> torch.Tensor:
    return 1 + logits.clamp(max=30).exp()  # The cap keeps the loss finite.
