import copy
import subprocess
import sys

import numpy as np
import pytest
import torch
from support.graphs import planted_graph
from torch.nn.functional import cross_entropy

from straynode.errors import StraynodeError
from straynode.gnn.feed import Feed
from straynode.gnn.network import Network
from straynode.gnn.spec import ClassifierSpec, NetworkSpec
from straynode.gnn.train import fit_classifier, label_loss, train

GRAPH, FEATURES = planted_graph()
TRAIN, VALIDATION, TEST = np.split(np.arange(len(GRAPH)), [60, 120])
SAMPLING = {"full_batch_nodes": 0, "batch_size": 32, "fanout": 3}


def view_with(features=FEATURES, **settings):
    return Feed(GRAPH.adjacency, features, NetworkSpec(**{"epochs": 25, "hidden": 16} | settings))


def fitted(feed, seed=0, validation=VALIDATION):
    return fit_classifier(feed, GRAPH.labels, TRAIN, validation, classes=5, seed=seed)


@pytest.mark.parametrize("batch_norm", [True, False])
def test_the_loop_equals_a_plain_one_with_torchs_adam(batch_norm):
    feed = view_with(batch_norm=batch_norm, layers=3, epochs=8)
    network = Network(feed, 5)
    for layer in network.layers:  # Before batch norm, a zero bias is moved by rounding noise alone.
        torch.nn.init.constant_(layer.bias, 0.5)
    plain, labels = copy.deepcopy(network), feed.tensor(GRAPH.labels)
    optimiser = torch.optim.Adam(plain.parameters(), lr=0.01, weight_decay=0.01)
    history = []
    for _ in range(8):
        optimiser.zero_grad()
        cross_entropy(plain.train()(feed)[TRAIN], labels[TRAIN]).backward()
        optimiser.step()
        history.append(plain.predict(feed))
    best = min(history, key=lambda logits: cross_entropy(logits[VALIDATION], labels[VALIDATION]))
    train(network, feed, label_loss(GRAPH.labels, TRAIN), label_loss(GRAPH.labels, VALIDATION))
    torch.testing.assert_close(network.predict(feed), best, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("sampling", [{}, SAMPLING], ids=["full", "sampled"])
def test_every_backbone_learns_the_planted_classes(backbone, sampling):
    feed = view_with(backbone=backbone, epochs=40, **sampling)
    predicted = fitted(feed).predict(feed).argmax(1).cpu().numpy()
    assert np.mean(predicted[TEST] == GRAPH.labels[TEST]) > 0.85


@pytest.mark.parametrize("sampling", [{}, SAMPLING], ids=["full", "sampled"])
def test_the_seed_alone_decides_the_result(sampling):
    feed = view_with(dropout=0.5, **sampling)
    stream = torch.get_rng_state()
    first, other, again = (fitted(feed, seed).predict(feed) for seed in (1, 2, 1))
    assert torch.equal(first, again)
    assert not torch.allclose(first, other)
    assert torch.equal(stream, torch.get_rng_state())


def test_patience_stops_and_the_best_epoch_is_kept():
    feed = view_with(patience=2)
    errors, weights = [3, 1, 2, 1, 0], []

    def validation(step):
        weights.append(step.network.arrays())
        return step.feed.tensor(errors[step.epoch])

    network = train(Network(feed, 5), feed, label_loss(GRAPH.labels, TRAIN), validation)
    assert len(weights) == 4
    np.testing.assert_equal(network.arrays(), weights[1])


def test_selection_by_accuracy_keeps_the_most_accurate_epoch():
    def accuracy(**settings):
        feed = view_with(**settings)
        predicted = fitted(feed).predict(feed).argmax(1).cpu().numpy()
        return np.mean(predicted[VALIDATION] == GRAPH.labels[VALIDATION])

    each_epoch = [accuracy(epochs=n, select="last", learning_rate=1) for n in range(1, 9)]
    assert accuracy(epochs=8, select="accuracy", learning_rate=1) == max(each_epoch)


def test_without_validation_nodes_the_last_epoch_is_kept():
    np.testing.assert_equal(
        fitted(view_with(), validation=VALIDATION[:0]).arrays(),
        fitted(view_with(select="last")).arrays(),
    )


def test_a_loss_that_is_not_finite_is_an_error():
    with pytest.raises(StraynodeError, match="not finite in epoch 0"):
        fitted(view_with(FEATURES * np.nan))


def test_training_does_not_load_torchs_compiler_or_dgl():
    program = """
import sys, numpy as np
from straynode.gnn.spec import ClassifierSpec, NetworkSpec
assert not {"torch", "scipy"} & set(sys.modules)
from straynode.gnn.train import Feed, fit_classifier
from straynode.graph.model import adjacency
nodes = np.arange(2)
feed = Feed(adjacency(nodes[None], 2), np.eye(2), NetworkSpec(epochs=2))
fit_classifier(feed, nodes, nodes, nodes, classes=2).predict(feed)
assert not {"torch._dynamo", "sympy", "dgl"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("settings", "classes", "decay"),
    [({}, 4, 0.15), ({}, 36, 0.05), ({"batch_norm": False}, 4, 5e-4), ({"weight_decay": 0}, 4, 0)],
)
def test_the_detectors_decay_follows_the_classes_unless_it_is_given(settings, classes, decay):
    assert ClassifierSpec(**settings).for_classes(classes).weight_decay == pytest.approx(decay)
