import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from straynode.detect.conformal import cross_conformal, flag, known_share
from straynode.detect.spec import Rate

quick = settings(derandomize=True, max_examples=60, deadline=None)
few_values = st.integers(-3, 3).map(float)
any_values = few_values | st.floats(-1e6, 1e6)


def test_a_node_is_ranked_within_each_folds_own_scale():
    held_out = [np.array([1.0, 2, 3]), np.array([100.0, 200])]
    p_values, _ = cross_conformal([np.array([2.0, 9, 0]), np.array([150.0, 900, 0])], held_out)
    assert p_values.tolist() == [4 / 6, 1 / 6, 6 / 6]


@quick
@given(st.lists(any_values, min_size=2, max_size=30), st.floats(0.01, 0.99))
def test_at_most_the_rate_is_flagged_when_each_node_is_ranked_against_the_rest(values, rate):
    values = np.array(values)
    p_values = [
        cross_conformal([values[[i]]], [np.delete(values, i)])[0] for i in range(len(values))
    ]
    assert flag(np.concatenate(p_values), Rate(false_alarm_rate=rate)).mean() <= rate + 1e-12


@quick
@given(st.lists(st.lists(any_values, min_size=12, max_size=12), min_size=1, max_size=4))
def test_a_lower_p_value_means_a_higher_score_and_other_nodes_change_neither(folds):
    held_out, scores = np.split(np.array(folds), 2, axis=1)
    p_values, score = cross_conformal(list(scores), list(held_out))
    assert np.isfinite(score).all()
    assert (score[:, None] > score)[p_values[:, None] < p_values].all()
    alone = cross_conformal(list(scores[:, :1]), list(held_out))
    assert (alone[0][0], alone[1][0]) == pytest.approx((p_values[0], score[0]))


def test_known_nodes_score_as_a_standard_normal():
    rng = np.random.default_rng(0)
    score = cross_conformal([rng.exponential(size=20_000)], [rng.exponential(size=20_000)])[1]
    assert (score.mean(), score.std()) == pytest.approx((0, 1), abs=0.04)


def test_the_step_up_uses_the_estimated_share_of_known_nodes():
    p_values = np.array([0.9, 0.001, 0.07, 0.045, 0.2, 0.3, 0.4, 0.45, 0.48, 0.5])
    assert known_share(p_values) == 0.4
    # The bounds are 0.025, 0.05, 0.075 and so on. Plain Benjamini-Hochberg would flag one node.
    assert np.flatnonzero(flag(p_values, Rate(fdr=0.1))).tolist() == [1, 2, 3]
    assert not flag(np.empty(0), Rate(fdr=0.1)).size


@pytest.mark.parametrize("unknown", [0, 30, 300])
def test_the_false_discovery_rate_holds_on_average(unknown):
    rng, false_shares, found = np.random.default_rng(0), [], []
    for _ in range(300):
        scores = np.append(rng.normal(size=300), rng.normal(3, size=unknown))
        flagged = flag(cross_conformal([scores], [rng.normal(size=200)])[0], Rate(fdr=0.1))
        false_shares.append(flagged[:300].sum() / max(1, flagged.sum()))
        found.append(flagged[300:].sum())
    assert np.mean(false_shares) < 0.11
    assert np.mean(found) >= 0.5 * unknown


@quick
@given(st.integers(2, 2000))
def test_the_labels_said_to_be_needed_are_just_enough(denominator):
    rate = Rate(false_alarm_rate=1 / denominator)
    for held, possible in ((rate.held_out_needed, True), (rate.held_out_needed - 1, False)):
        assert flag(np.array([1 / (1 + held)]), rate)[0] == possible
