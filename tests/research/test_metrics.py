import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from straynode.errors import InputError
from straynode.research.metrics import auroc, detection_metrics


def test_values_worked_by_hand_with_a_tie():
    score = np.array([0.1, 0.2, 0.5, 0.5, 0.9])
    labels = np.array([0, 1, 1, -1, -1])
    assert detection_metrics(score, np.array([0, 1, 0, 0, 0]), labels) == pytest.approx(
        {
            "auroc": 100 * 5.5 / 6,
            "aupr": 100 * (1 + 2 / 3) / 2,
            "aupr_known": 100 * (1 + 1 + 3 / 4) / 3,
            "fpr95": 50,
            "id_accuracy": 100 * 2 / 3,
        }
    )


def test_a_constant_score_is_no_better_than_chance():
    labels = np.array([0, 0, 0, -1])
    metrics = detection_metrics(np.ones(4), np.zeros(4), labels)
    assert (metrics["auroc"], metrics["aupr"], metrics["fpr95"]) == (50, 25, 100)


def test_fpr95_stops_at_exactly_95_percent_of_the_known_nodes():
    score = np.r_[np.arange(20), 17.5, 18, 18.5, 30]
    labels = np.r_[np.zeros(20), [-1] * 4]
    assert detection_metrics(score, labels, labels)["fpr95"] == 50


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), max_size=80))
def test_agrees_with_scikit_learn(rows):
    score, unknown = map(np.array, zip(*rows, (4, True), (5, False), strict=True))
    labels = -unknown.astype(int)
    metrics = detection_metrics(score, labels, labels)
    passed, kept, _ = roc_curve(~unknown, -score, drop_intermediate=False)
    assert metrics["auroc"] == pytest.approx(100 * roc_auc_score(unknown, score))
    assert metrics["aupr"] == pytest.approx(100 * average_precision_score(unknown, score))
    assert metrics["aupr_known"] == pytest.approx(100 * average_precision_score(~unknown, -score))
    assert metrics["fpr95"] == pytest.approx(100 * passed[np.argmax(kept >= 0.95)])


@pytest.mark.parametrize(
    ("score", "positive", "message"),
    [
        ([0, np.nan], [0, 1], "1 of 2 scores are not finite"),
        ([0, np.inf], [0, 1], "not finite"),
        ([0, 1], [1, 1], "both kinds"),
        ([], [], "both kinds"),
        ([0, 1, 2], [0, 1], "for 2 test nodes"),
    ],
)
def test_scores_that_cannot_be_judged_are_refused(score, positive, message):
    with pytest.raises(InputError, match=message):
        auroc(np.array(score), np.array(positive))
