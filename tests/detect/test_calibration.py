from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from support.field import sample
from support.graphs import KNOWN
from support.own_graph import BLEND, NEAREST_MEAN, partly_labelled

from straynode.detect.algorithm import Attempt, Evidence
from straynode.detect.basis import AUDITED
from straynode.detect.calibration import CAUTION, FEWEST_AUDITED, Calibration
from straynode.detect.findings import at_places, findings_of
from straynode.detect.fitting import Reviewed, fit_detector
from straynode.detect.folds import NO_NODES
from straynode.detect.sampling import QUOTA, RANDOM, SELECTED, Sampling
from straynode.errors import InputError

NOBODY = np.empty((1, 0))
either = pytest.mark.parametrize("algorithm", [BLEND, NEAREST_MEAN], ids=["blend", "plug-in"])


def evidence(scores, standing=-1, outputs=None):
    outputs = np.zeros((len(scores), 2)) if outputs is None else np.array(outputs)
    return Evidence(np.array(scores, float), outputs, np.full(len(scores), "why"), standing)


def calibrated(kind, held, crowd, audited=NO_NODES):
    nodes, labels = np.arange(len(held)), np.arange(len(held)) % 2
    sampling = Sampling(kind, np.zeros(len(held)))
    attempt = Attempt(evidence([]), sampling, {}, nodes, held[None], np.eye(2)[labels], crowd[None])
    return Calibration.of(attempt, labels, audited)


def test_a_p_value_counts_the_known_nodes_that_score_as_high():
    calibration = Calibration(np.array([[1.0, 2, 2, 4]]), NOBODY)
    p_values, scores = calibration.rank(evidence([0, 2, 3, 4, 5, 50]))
    assert_allclose(p_values, np.array([5, 4, 2, 2, 1, 1]) / 5)
    assert (np.diff(scores) > 0).all()
    assert calibration.smallest_p == 1 / 5


def test_each_node_is_ranked_in_the_row_of_its_standing():
    calibration = Calibration(np.array([[1.0, 2, 3], [10, 20, 30]]), np.empty((2, 0)))
    assert calibration.rank(evidence([15, 15], np.array([0, 1])))[0].tolist() == [1 / 4, 3 / 4]
    assert calibration.rank(evidence([15]))[0].tolist() == [3 / 4]


def test_the_lower_of_the_cautious_rank_and_the_rank_in_the_crowd_counts():
    known, crowd = np.arange(1.0, 100)[None], np.array([[0.0, 1, 2, 500]])
    calibration = Calibration(known, crowd, np.array([3.0, 1]))
    # Against the known nodes 3 * 1/100, 3 * 51/100 and 3; in the crowd 2/5, 2/5 and 1.
    assert_allclose(calibration.rank(evidence([200, 50, -1]))[0], [0.03, 0.4, 1])
    assert calibration.smallest_p == 0.03


def test_random_labels_alone_set_the_threshold():
    calibration = calibrated(RANDOM, np.arange(50.0)[::-1], np.arange(100.0))
    assert_array_equal(calibration.known, [np.arange(50)])
    assert_allclose(calibration.rank(evidence([48.5, 200]))[0], [2 / 51, 1 / 51])


@pytest.mark.parametrize(("kind", "p_value"), [(SELECTED, 41 / 51), (QUOTA, CAUTION / 51)])
def test_selected_labels_never_set_the_threshold_and_a_quota_does_with_caution(kind, p_value):
    calibration = calibrated(kind, np.arange(50.0), np.arange(50.0) + 90)
    assert_allclose(calibration.rank(evidence([100]))[0], [p_value])


@pytest.mark.parametrize(
    ("kind", "offset", "alone"), [(SELECTED, 0, True), (RANDOM, 1, True), (RANDOM, 0, False)]
)
def test_an_audit_replaces_labels_that_are_selected_or_that_it_contradicts(kind, offset, alone):
    audit = np.linspace(0, 1, FEWEST_AUDITED) + offset
    held = np.append(audit, np.linspace(0, 1, 100))
    calibration = calibrated(kind, held, np.arange(9.0), np.arange(FEWEST_AUDITED))
    assert_array_equal(calibration.known, [np.sort(audit if alone else held)])
    assert calibration.cautions.tolist() == [1, CAUTION if alone else np.inf]


def test_the_temperature_that_made_the_labels_is_found():
    rng = np.random.default_rng(0)
    outputs = rng.normal(size=(4_000, 3))
    chances = softmax(2.5 * outputs, axis=1)
    labels = (rng.random((4_000, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    scores, sampling = np.zeros((1, 4_000)), Sampling(RANDOM, np.zeros(4_000))
    attempt = Attempt(evidence([]), sampling, {}, np.arange(4_000), scores, outputs, NOBODY)
    assert_allclose(Calibration.of(attempt, labels, NO_NODES).chances(outputs), chances, atol=0.03)


def test_faultless_held_out_nodes_do_not_make_it_certain():
    chances = calibrated(RANDOM, np.arange(19.0), NOBODY[0]).chances(np.eye(2))
    assert chances[0, 0] == pytest.approx(19.5 / 20, abs=1e-3)


def test_findings_name_two_classes_and_a_copy_has_its_originals():
    calibration = Calibration(np.array([[1.0, 2, 3]]), NOBODY)
    given = evidence([9, 9], outputs=np.log([[0.2, 0.5, 0.3]] * 2))
    found = at_places(findings_of(given, calibration, np.array([-1, 0])), np.array([1, 0, -1]))
    columns = ["p_value", "predicted", "confidence", "runner_up"]
    expected = [[1, 0, 1, 1], [0.25, 1, 0.5, 2], [np.nan, -1, np.nan, -1]]
    assert_allclose(np.column_stack([found[name] for name in columns]), expected)


def with_verdicts(algorithm, kind, count=60):
    """Fits before and after `count` unlabelled known nodes got verdicts of this `kind`."""
    graph, features, truth = partly_labelled(150, seed=3)
    nodes = np.flatnonzero((graph.labels < 0) & np.isin(truth, KNOWN))[:count]
    labels = graph.labels.copy()
    labels[nodes] = np.searchsorted(KNOWN, truth[nodes])
    after = algorithm.task(replace(graph, labels=labels), features)
    before = fit_detector(algorithm, algorithm.task(graph, features))
    return before, fit_detector(algorithm, after, reviewed=Reviewed(**{kind: nodes}))


@either
def test_audit_verdicts_recalibrate(algorithm):
    before, after = with_verdicts(algorithm, "audited")
    assert after.basis.kind == AUDITED
    assert after.calibration.known.shape[1] in (60, before.calibration.known.shape[1] + 60)


@either
def test_picked_verdicts_do_not(algorithm):
    before, after = with_verdicts(algorithm, "picked")
    assert after.basis == before.basis
    assert after.calibration.known.shape == before.calibration.known.shape
    assert len(after.findings) == len(before.findings) - 60


@either
def test_labels_that_were_all_picked_are_no_sample(algorithm):
    graph, features, truth = partly_labelled(150)
    reviewed = Reviewed(picked=np.flatnonzero(graph.labels >= 0))
    fitted = fit_detector(algorithm, algorithm.task(graph, features), reviewed=reviewed)
    assert fitted.basis.kind == SELECTED
    known = np.isin(truth[fitted.findings["node"]], KNOWN)
    assert (fitted.findings["p_value"][known] <= 0.05).mean() <= 0.05


def test_confirmed_strays_leave_the_crowd():
    graph, features, truth = partly_labelled(100)
    picked, strays = np.flatnonzero(graph.labels >= 0), np.flatnonzero(truth == "diving")
    sizes = [
        fit_detector(BLEND, BLEND.task(graph, features), reviewed=reviewed).calibration.crowd.shape[
            1
        ]
        for reviewed in (Reviewed(picked), Reviewed(picked, strays=strays))
    ]
    assert sizes[0] - sizes[1] == 100


def test_rates_that_selected_labels_rule_out_are_explained_by_them():
    detector = sample(unknown=60, bias="time").fit(fdr=0.2)
    assert not detector.flags_["flagged"].any()
    assert "it can flag none" in detector.summary_
    assert "More labels" not in detector.summary_
    with pytest.raises(InputError, match="labels are no random sample"):
        detector.set_params(false_alarm_rate=0.001).predict(["reef"])
