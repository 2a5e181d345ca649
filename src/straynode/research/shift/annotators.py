"""LLMGNN (Chen et al., 2024) and LLMTTT (Zhang et al., 2024): an LLM labels a few test nodes.

Both run for a fixed number of epochs, so that no test label can choose one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from straynode.files import Arrays
from straynode.gnn.feed import Feed
from straynode.gnn.network import Network
from straynode.gnn.spec import NetworkSpec
from straynode.gnn.step import Step
from straynode.gnn.train import Loss, train
from straynode.graph.model import adjacency
from straynode.research.shift.answers import Answers
from straynode.research.shift.classifier import standardised
from straynode.research.shift.selection import Pool, post_filter, select
from straynode.research.shift.task import ShiftTask

LLMGNN = {"batch_norm": False, "dropout": 0.5, "weight_decay": 5e-4, "epochs": 30}
STAGE_EPOCHS = 50
EDGE_DROP, DROPPED_VIEWS = 0.2, 3


@dataclass(frozen=True, eq=False)
class Annotator:
    """`settings` are the config's `shift.annotators`.

    `weights` are those of `gcn-sbert`, whose shape is `network`. LLMTTT starts from them, and the
    selections `entropy` and `hybrid` read their predictions.
    """

    task: ShiftTask
    features: np.ndarray
    settings: Mapping[str, Any]
    network: Mapping[str, Any]
    weights: Arrays | None

    def choose(self, method: str, strategy: str, covered: np.ndarray | None = None) -> np.ndarray:
        """The OOD test nodes to annotate, among those that a recording has `covered`."""
        graph, test = self.task.graph, self.task.split.ood_test
        budget = annotation_budget(self.task, method, self.settings)
        nodes = test if covered is None else np.intersect1d(test, covered)
        if not len(nodes):
            return nodes
        probabilities = None
        if self.weights is not None:
            probabilities = self._pretrained().predict(self._feed).softmax(1).cpu().numpy()
        classes, seed = len(graph.classes), self.task.seed
        pool = Pool(nodes, graph.adjacency, self._features, classes, probabilities, seed)
        return select(pool, strategy, budget)

    def logits(self, method: str, answers: Answers) -> np.ndarray | None:
        """Every node's logits after training on `answers`, or None if none names a class."""
        named = {node: answer for node, answer in answers.items() if answer.ranking}
        if not named:
            return None
        labels = np.array([answer.label for answer in named.values()])
        confidence = np.array([answer.confidence for answer in named.values()])
        kept = post_filter(labels, confidence, int(self.settings["filtered_share"] * len(named)))
        nodes = np.array(list(named))[kept]
        loss = _annotation_loss(nodes, labels[kept], confidence[kept])
        graph, seed = self.task.graph, self.task.seed
        if method == "llmgnn":
            feed = Feed(graph.adjacency, self._features, NetworkSpec.model_validate(LLMGNN))
            network = train(Network(feed, len(graph.classes), seed), feed, loss, seed=seed)
        else:
            feed = self._feed
            network = train(self._pretrained(), feed, loss, seed=seed)
            if len(others := np.setdiff1d(self.task.split.ood_test, nodes)):
                network = train(network, feed, self._self_training(others), seed=seed)
        return network.predict(feed).cpu().numpy()

    @cached_property
    def _features(self) -> np.ndarray:
        return standardised(self.features)

    @cached_property
    def _feed(self) -> Feed:
        stage = {"epochs": STAGE_EPOCHS, "learning_rate": self.settings["llmttt_learning_rate"]}
        spec = NetworkSpec.model_validate(dict(self.network) | stage)
        return Feed(self.task.graph.adjacency, self._features, spec)

    def _pretrained(self) -> Network:
        assert self.weights is not None
        return Network(self._feed, len(self.task.graph.classes)).restore(self.weights)

    def _self_training(self, nodes: np.ndarray) -> Loss:
        """LLMTTT's second stage: match, with edges dropped, the predictions on the whole graph."""
        graph, rng = self.task.graph, np.random.default_rng(self.task.seed)
        kept = rng.random((DROPPED_VIEWS, len(graph.edges))) > EDGE_DROP
        views = [
            Feed(adjacency(graph.edges[edges], len(graph)), self._features, self._feed.spec)
            for edges in kept
        ]

        def loss(step: Step) -> torch.Tensor:
            batch = step.draw(nodes)
            with torch.no_grad():
                confidence, labels = step.logits(batch).softmax(1).max(1)
            logits = step.logits(batch, views[step.epoch % len(views)])
            return (
                soft_weights(confidence) * cross_entropy(logits, labels, reduction="none")
            ).mean()

        return loss


def soft_weights(confidence: torch.Tensor) -> torch.Tensor:
    """exp(-2 min(p - mean, 0)^2 / variance): 1 from the mean up, and falling below it."""
    below = (confidence - confidence.mean()).clamp(max=0)
    return torch.exp(-2 * below**2 / confidence.var(correction=0).clamp(min=1e-12))


def _annotation_loss(nodes: np.ndarray, labels: np.ndarray, confidence: np.ndarray) -> Loss:
    """Cross-entropy weighted by confidence. Scaling it from 0 to 1 would waste a paid answer."""
    weights = confidence / confidence.mean() if confidence.any() else np.ones(len(nodes))

    def loss(step: Step) -> torch.Tensor:
        rows, tensor = step.draw(np.arange(len(nodes))), step.feed.tensor
        losses = cross_entropy(step.logits(nodes[rows]), tensor(labels[rows]), reduction="none")
        return (tensor(weights[rows]).float() * losses).mean()

    return loss


def annotation_budget(task: ShiftTask, method: str, settings: Mapping[str, Any]) -> int:
    """How many nodes `method` has annotated. `settings` are the config's `shift.annotators`."""
    if method == "llmttt":
        return max(1, int(settings["llmttt_share"] * len(task.split.ood_test)))
    return settings["llmgnn_per_class"] * len(task.graph.classes)
