"""A loss term of weight 0 must leave no trace, or its method gets credit that it did not earn."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from support.graphs import detection_case, planted_outliers

from straynode.detect import classifier
from straynode.detect.energies import attached
from straynode.detect.methods import gnnsafe_plus, llmguard, nodesafe, nodesafe_plus
from straynode.detect.task import Outliers
from straynode.gnn.network import Network
from straynode.gnn.step import Step

TASK = detection_case(outliers="real").task
LINKED = replace(TASK, outliers=planted_outliers(TASK.graph, linked=True))
FILE = replace(TASK, outliers=planted_outliers(TASK.graph))
NODESAFE = {"spread_weight": 0, "warm_up": 0, "dropout": 0.5}
SAMPLING = {"full_batch_nodes": 0, "batch_size": 16, "fanout": 3}


@pytest.mark.parametrize("sampling", [{}, SAMPLING], ids=["full", "sampled"])
@pytest.mark.parametrize(
    ("method", "task", "idle"),
    [
        pytest.param(llmguard, LINKED, {"weight": 0}, id="llmguard"),
        pytest.param(gnnsafe_plus, TASK, {"weight": 0}, id="gnnsafe++, exposure"),
        pytest.param(gnnsafe_plus, FILE, {"weight": 0}, id="gnnsafe++, file"),
        pytest.param(nodesafe, TASK, NODESAFE, id="nodesafe"),
        pytest.param(nodesafe_plus, TASK, NODESAFE | {"weight": 0}, id="nodesafe++, exposure"),
        pytest.param(nodesafe_plus, FILE, NODESAFE | {"weight": 0}, id="nodesafe++, file"),
    ],
)
def test_an_idle_term_gives_exactly_the_plain_classifier(
    method, task, idle, backbone, sampling, monkeypatch
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)  # A GPU adds in any order.
    network = {"backbone": backbone, "layers": 3, "hidden": 8, "epochs": 4, "select": "last"}
    task = replace(task, network=network | {"batch_norm": True, "dropout": 0.5} | sampling)
    np.testing.assert_equal(method.fit(task, **idle), classifier.fit(task))


def test_outliers_do_not_move_the_statistics_that_normalise_them():
    feed = classifier.feed_of(TASK, batch_norm=True, dropout=0)
    network, size = Network(feed, 3), len(TASK.graph)

    def first_logits(copies):
        features = np.ones((copies, TASK.features.shape[1]), np.float32)
        examples = attached(TASK, feed, Outliers([""] * copies, [""] * copies, features))
        with Step(network, feed, 0, np.random.default_rng(0), {}).aside(0) as step:
            return step.logits(np.array([size]), examples.feed)

    torch.testing.assert_close(first_logits(1), first_logits(size))
