"""Each published detector's own formula."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.sparse.csgraph import shortest_path
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from support.graphs import detection_case, planted_graph, planted_outliers

from straynode.detect import classifier
from straynode.detect.energies import attached, margin_loss, real_outliers
from straynode.detect.lookup import load_detector
from straynode.detect.methods import (
    energy,
    gkde,
    gnnsafe,
    gnnsafe_plus,
    grasp,
    llmguard,
    msp,
    nodesafe,
    nodesafe_plus,
    odin,
)
from straynode.detect.spread import norm_spread, sum_spread
from straynode.errors import InputError
from straynode.gnn.step import Step
from straynode.graph.model import adjacency
from straynode.research.metrics import auroc

CASE = detection_case(outliers="real")
TASK = CASE.task


@pytest.fixture(scope="module")
def state():
    return classifier.fit(TASK)


@pytest.fixture(scope="module")
def logits(state):
    return classifier.logits_of(state, TASK).cpu().numpy()


def twice_averaged(values, matrix):
    for _ in range(2):
        degrees = matrix.sum(axis=1)
        values = (values + np.where(degrees, matrix @ values / np.maximum(degrees, 1), values)) / 2
    return values


def test_msp_energy_and_gnnsafe_follow_their_formulas(state, logits):
    assert_allclose(msp.score(state, TASK).score, 1 - softmax(logits, 1).max(1), atol=1e-6)
    warm = energy.score(state, TASK, temperature=2).score
    assert_allclose(warm, -2 * logsumexp(logits / 2, 1), atol=1e-5)
    expected = twice_averaged(-logsumexp(logits, 1), TASK.graph.adjacency)
    assert_allclose(gnnsafe.score(state, TASK).score, expected, atol=1e-5)


def test_odin_is_msp_after_a_nudge_towards_confidence(state):
    plain = msp.score(state, TASK).score
    assert_allclose(odin.score(state, TASK, temperature=1, epsilon=0).score, plain)
    nudged = odin.score(state, TASK, temperature=1).score
    assert np.mean(nudged[CASE.truth.test] < plain[CASE.truth.test]) > 0.9


@pytest.mark.parametrize(
    "method", [gkde, gnnsafe_plus, grasp, llmguard, nodesafe, nodesafe_plus, odin]
)
def test_labels_outside_training_and_validation_are_never_read(method):
    task = replace(TASK, network={"epochs": 5}, outliers=planted_outliers(TASK.graph, linked=True))
    labels = np.where(task.graph.labels < 0, np.arange(len(task.graph)) % 3, task.graph.labels)
    leaky = replace(task, graph=replace(task.graph, labels=labels))
    fit = getattr(method, "fit", classifier.fit)
    np.testing.assert_array_equal(*(method.score(fit(each), each).score for each in (task, leaky)))


@pytest.mark.parametrize(("select", "learns"), [("last", True), ("loss", False)])
def test_validation_labels_are_learnt_unless_they_choose_the_epoch(select, learns):
    task = replace(TASK, network={"epochs": 1, "select": select})
    both, one = (classifier.fit(replace(task, validation=v)) for v in (task.validation, task.train))
    assert np.array_equal(both["layers.1.weight"], one["layers.1.weight"]) != learns


def test_late_nodes_do_not_move_batch_norm(state):
    graph, extra = TASK.graph, ["late"] * 50
    larger = replace(graph, ids=graph.ids + extra, texts=graph.texts + extra)
    features = np.concatenate([TASK.features, np.tile(TASK.features[0], (50, 1))])
    after = gnnsafe.score(state, replace(TASK, graph=larger, features=features)).score
    assert_allclose(after[: len(graph)], gnnsafe.score(state, TASK).score, atol=1e-5)


def test_grasp_joins_the_labelled_nodes_that_border_on_confident_ones():
    links = adjacency(np.array([[0, 4], [1, 6], [2, 4], [2, 6], [3, 5]]), 7)
    confidence = np.array([1, 1, 1, 1, 0.4, 0.6, 0.9])
    choose = [confidence, links, np.arange(4), 0.05]
    assert grasp.choose_clique(*choose, 0.5).tolist() == [1, 2]
    assert grasp.choose_clique(*choose, 0.75).tolist() == [1, 2, 0]


def test_grasp_equals_propagation_over_a_clique_that_is_built():
    links = adjacency(np.array([[0, 3], [1, 4], [2, 4], [3, 4], [4, 5]]), 7)
    confidence = torch.tensor([0.7, 0.8, 0.6, 0.9, 0.5, 0.4, 0.3])
    actual = grasp.spread_confidence(confidence, links, np.arange(3), np.arange(2), 8)
    clique = np.zeros((7, 7))
    clique[:2, :2] = 1
    matrix = (links + 1.001 * clique)[:6, :6] / (links + clique).sum(1)[:6, None]
    expected = np.r_[1, 1, 1, confidence[3:6]]
    for _ in range(8):
        expected = matrix @ expected
        expected[:3] = expected[:3].clip(min=1)
    assert_allclose(actual, [*expected, 0.3], rtol=1e-5)


@pytest.mark.parametrize("degree", [0, 2])
def test_gkde_prior_equals_the_kernel_on_exact_distances(degree):
    graph, _ = planted_graph(per_class=100, classes=2, degree=degree)
    train = np.arange(170)
    kernel = norm.pdf(shortest_path(graph.adjacency, unweighted=True)[:, train])
    expected = 1 + kernel @ np.eye(2)[graph.labels[train]]
    assert_allclose(gkde.kernel_prior(graph, train), expected, rtol=1e-6)


def test_gkde_error_by_hand():
    error = gkde.expected_squared_error(torch.tensor([[3.0, 1]]), torch.tensor([[1, 0]]))
    assert error.item() == pytest.approx(2 * (1 / 16 + 3 / 16 / 5))


def test_nodesafe_spreads_by_hand():
    logits = torch.tensor([[-3.0, -4], [0, 1]])
    assert norm_spread(logits).item() == pytest.approx(0.999 * 8 / 3)
    assert sum_spread(logits).item() == pytest.approx(0.001 * 32 / 3)
    assert norm_spread(logits[:1]) == 0


def test_nodesafe_evens_out_the_training_nodes_logits():
    task = replace(TASK, network=TASK.network | {"select": "last"})
    free, bound = (
        norm_spread(classifier.logits_of(state, task)[task.train])
        for state in (nodesafe.fit(task, spread_weight=weight, warm_up=0) for weight in (0, 10))
    )
    assert bound < free / 2


def test_the_margin_loss_sees_outliers_in_its_outlier_term_only(state, logits):
    feed = classifier.feed_of(TASK)
    outliers = attached(TASK, feed, planted_outliers(TASK.graph, linked=True))
    network = classifier.restored(state, TASK, feed)
    known = twice_averaged(-logsumexp(logits, 1), feed.adjacency)[TASK.labelled]
    energies = -logsumexp(network.predict(outliers.feed).cpu(), 1)
    outlying = twice_averaged(energies, outliers.feed.adjacency)[len(TASK.graph) :]
    expected = np.mean((known + 5).clip(0) ** 2) + np.mean((-1 - outlying).clip(0) ** 2)
    loss = margin_loss(
        TASK, feed, outliers, weight=3, margin_known=-5, margin_outlier=-1, steps=2, keep=0.5
    )
    actual = loss(Step(network, feed, 0, np.random.default_rng(0), {}))
    assert actual.item() == pytest.approx(3 * expected, rel=1e-4)


@pytest.mark.parametrize("method", [gnnsafe_plus, llmguard])
def test_training_on_outliers_raises_the_energy_of_their_like(method):
    graph, features = planted_graph(classes=6)
    task = detection_case(graph, features).task
    task = replace(task, outliers=planted_outliers(task.graph, linked=method is llmguard))
    alike, other = (graph.labels == graph.classes.index(name) for name in ("farming", "diving"))
    strong = {"weight": 1, "margin_outlier": 2}
    state = method.fit(replace(task, network={"epochs": 60, "select": "last"}), **strong)
    score = method.score(state, replace(task, network={})).score
    assert auroc(score[alike | other], alike[alike | other]) > 90


def test_exposure_nodes_and_a_file_of_outliers_are_both_used():
    task = replace(TASK, outliers=planted_outliers(TASK.graph, 2))
    size = len(task.graph)
    nodes = real_outliers(task, classifier.feed_of(task)).nodes
    assert nodes.tolist() == [*task.exposure, size, size + 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gnnsafe_plus.fit(detection_case().task), "name an exposure class"),
        (lambda: llmguard.fit(TASK), "needs an LLM"),
        (lambda: gnnsafe_plus.fit(TASK, margin_known=5, margin_outlier=4), "must not exceed"),
        (lambda: gnnsafe_plus.fit(TASK, weight=-1), "0 or more"),
        (lambda: nodesafe.fit(TASK, dropout=1), "dropout"),
        (lambda: gnnsafe.score({}, TASK, keep=2), "keep from 0 to 1"),
        (lambda: grasp.score({}, TASK, tail=5), "tail from 0 to 0.5"),
        (lambda: odin.score({}, TASK, temperature=0), "above 0"),
        (lambda: energy.score({}, TASK, temperature=0), "above 0"),
    ],
)
def test_bad_settings_and_missing_outliers_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_detector_in_the_docs_works(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "methods.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(# centroid\.py\n.*?)```", page, re.DOTALL)
    (tmp_path / "centroid.py").write_text(code, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    detector, case = load_detector("centroid"), detection_case(regime="unseen")
    scores = detector.score(detector.fit(case.task), case.late, steps=1)
    assert auroc(scores.score[case.truth.test], case.truth.labels < 0) > 95
