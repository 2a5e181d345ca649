import importlib
import sys

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from support.graphs import planted_graph

from straynode.errors import StraynodeError
from straynode.gnn.feed import Feed
from straynode.gnn.network import Network
from straynode.gnn.spec import NetworkSpec
from straynode.gnn.step import Step

GRAPH, FEATURES = planted_graph(per_class=12, degree=3)


def view_with(**settings):
    return Feed(GRAPH.adjacency, FEATURES, NetworkSpec(**settings))


def test_gcn_equals_dgl_graph_conv_in_outputs_and_gradients(dgl):
    feed = view_with(batch_norm=False, hidden=8)
    network = Network(feed, 5)
    graph = dgl.add_self_loop(dgl.graph(GRAPH.adjacency.nonzero(), num_nodes=len(GRAPH)))
    first, second = dgl.nn.GraphConv(32, 8), dgl.nn.GraphConv(8, 5)
    for ours, theirs in zip(network.layers, (first, second), strict=True):
        torch.nn.init.normal_(ours.bias, std=0.1)
        theirs.load_state_dict(ours.state_dict())
    expected = second(graph, first(graph, torch.tensor(FEATURES)).relu())
    actual = network(feed).cpu()
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(
        torch.autograd.grad(actual.sin().mean(), network.layers[0].weight)[0].cpu(),
        torch.autograd.grad(expected.sin().mean(), first.weight)[0],
    )


@pytest.mark.parametrize("layers", [2, 3])
@pytest.mark.parametrize("sampling", [{}, {"full_batch_nodes": 0, "fanout": 100}])
def test_a_step_gives_the_rows_of_the_whole_forward_pass(backbone, layers, sampling):
    feed = view_with(backbone=backbone, layers=layers, **sampling)
    network = Network(feed, 5).eval()
    nodes = np.array([40, 3, 17, 3])
    step = Step(network, feed, 0, np.random.default_rng(0), {})
    torch.testing.assert_close(step.logits(nodes), network.predict(feed)[nodes])


def test_a_sampled_batch_is_normalised_by_the_whole_graph():
    feed = view_with(layers=3, full_batch_nodes=0, fanout=100)
    sampled, whole = Network(feed, 5), Network(feed, 5)
    one_class = np.flatnonzero(GRAPH.labels == 0)[:3]
    logits = Step(sampled, feed, 0, np.random.default_rng(0), {}).logits(one_class)
    torch.testing.assert_close(logits, whole(feed)[one_class])
    torch.testing.assert_close(sampled.state_dict(), whole.state_dict())


def test_an_mlp_ignores_edges():
    feed = view_with(backbone="mlp")
    network = Network(feed, 5)
    unlinked = Feed(GRAPH.adjacency * 0, FEATURES, feed.spec)
    torch.testing.assert_close(network.predict(feed), network.predict(unlinked))


def test_a_missing_dgl_is_one_clear_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "dgl", None)
    monkeypatch.delitem(sys.modules, "straynode.gnn.dgl_layers", raising=False)
    with pytest.raises(StraynodeError, match=r"sage or gat needs dgl.*Python 3.11"):
        importlib.import_module("straynode.gnn.dgl_layers")


@pytest.mark.parametrize(
    "settings",
    [{"hiden": 8}, {"dropout": 1}, {"learning_rate": "inf"}, {"backbone": "gat", "heads": 5}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        NetworkSpec(**settings)
