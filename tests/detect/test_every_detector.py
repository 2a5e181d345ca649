"""What must hold for every module in detect/methods."""

import pkgutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.graphs import QUICK, detection_case, planted_graph

from straynode.detect import classifier, methods
from straynode.detect.lookup import load_detector
from straynode.files import read_arrays, write_arrays
from straynode.research.metrics import detection_metrics

pytestmark = pytest.mark.parametrize(
    "name", [module.name for module in pkgutil.iter_modules(methods.__path__)]
)


def detector(name):
    return load_detector(f"{methods.__name__}.{name}")


def fit(name, task):
    return getattr(detector(name), "fit", classifier.fit)(task)


def run(name, graph=None, features=None, regime="abundant", **network):
    outliers = getattr(detector(name), "OUTLIERS", None)
    if name == "gkde":  # With no batch norm, its evidence grows more slowly.
        network["epochs"] = 120
    case = detection_case(
        graph, features, regime=regime, outliers=outliers, network=QUICK | network
    )
    state = fit(name, case.task)
    return case, state, detector(name).score(state, case.late)


@cache
def usual_run(name, regime="abundant"):
    return run(name, regime=regime)


def assert_detects(case, scores, floor):
    assert scores.score.shape == scores.predicted.shape == (len(case.late.graph),)
    test = case.truth.test
    metrics = detection_metrics(scores.score[test], scores.predicted[test], case.truth.labels)
    assert metrics["auroc"] > floor
    assert metrics["id_accuracy"] > 85


def test_unknown_nodes_score_higher(name):
    case, _, scores = usual_run(name)
    assert_detects(case, scores, floor=88)


def test_late_nodes_are_scored(name):
    case, _, scores = usual_run(name, "unseen")
    assert case.truth.test.min() >= len(case.task.graph)
    assert_detects(case, scores, floor=80)


def test_a_graph_with_no_edges_works(name):
    graph, features = planted_graph()
    case, _, scores = run(name, replace(graph, edges=graph.edges[:0]), features)
    assert_detects(case, scores, floor=75)


def test_neighbour_sampling_works(name):
    case, _, scores = run(name, full_batch_nodes=0, batch_size=64, fanout=4)
    assert_detects(case, scores, floor=85)


def test_scrambling_the_hidden_labels_changes_no_score(name):
    case, _, scores = usual_run(name)
    graph, _ = planted_graph()
    hidden = case.split.nodes[case.truth.test]
    graph.labels[hidden] = np.random.default_rng(0).permutation(graph.labels[hidden])
    scrambled = case.split.visible(graph)
    state = fit(name, replace(case.task, graph=scrambled))
    again = detector(name).score(state, replace(case.late, graph=scrambled))
    assert_array_equal(again.score, scores.score)


def test_the_same_seed_gives_the_same_scores(name):
    assert_array_equal(run(name)[2].score, usual_run(name)[2].score)


def test_a_state_survives_the_disk_and_scoring_leaves_it_alone(name, tmp_path):
    case, state, scores = usual_run(name, "unseen")
    write_arrays(tmp_path / "state.safetensors", state)
    stored = read_arrays(tmp_path / "state.safetensors")
    again = detector(name).score(stored, case.late)
    assert_array_equal(again.score, scores.score)
    assert_array_equal(again.predicted, scores.predicted)
    np.testing.assert_equal(stored, read_arrays(tmp_path / "state.safetensors"))
