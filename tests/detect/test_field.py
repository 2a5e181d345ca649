"""What must hold whoever chose the labels, and however the rows are ordered."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from support.field import BIASES, by_id, later, sample
from support.graphs import KNOWN
from support.own_graph import shares_flagged

from straynode.detect import ridge
from straynode.detect.sampling import FEW_LABELS, RANDOM, SELECTED

SAID = {
    "time": "older",
    "length": "longer",
    "degree": "better linked",
    "class": "less evenly spread over the classes",
    "patches": "more (often linked to each other|alike in their texts)",
}
SEEDS = (10, 11)


@cache
def fitted(bias, seed):
    data = sample(200, unknown=30, bias=bias, share=0.3, seed=seed)
    return data, data.fit()


@pytest.mark.parametrize("bias", BIASES)
def test_a_bias_is_named_and_no_number_of_false_alarms_is_claimed(bias):
    for seed in SEEDS:
        detector = fitted(bias, seed)[1]
        assert detector.saved_.fitted.basis.kind == SELECTED
        assert re.search(f"Labelled nodes are .*{SAID[bias]}.* than the rest", detector.summary_)
        assert "would be false alarms" not in detector.summary_


@pytest.mark.parametrize("bias", [None, *BIASES])
def test_the_rate_holds_and_most_unknown_nodes_are_found(bias):
    runs = [fitted(bias, seed) for seed in SEEDS]
    alarms, found = np.mean([shares_flagged(one.flags_, data.nodes) for data, one in runs], axis=0)
    assert alarms < 0.07
    assert found > 0.6


def test_without_the_check_the_rate_would_not_hold():
    data = fitted("patches", SEEDS[0])[0]
    assert shares_flagged(data.fit(settings={"without": "check"}).flags_, data.nodes)[0] > 0.12


@pytest.mark.parametrize("seed", [*SEEDS, 12, 13])
def test_random_labels_are_called_random(seed):
    detector = fitted(None, seed)[1]
    assert detector.saved_.fitted.basis.kind == RANDOM
    assert "look like a random sample" in detector.summary_


def test_a_few_labels_are_not_vouched_for():
    detector = sample(60, share=0.25, seed=SEEDS[0]).fit()
    assert detector.saved_.fitted.basis.kind == FEW_LABELS
    assert "would be false alarms" not in detector.summary_


@pytest.mark.parametrize("spelling", ["{}-06-01", "1 June {}", "06/13/{} 08:00"])
def test_dates_count_however_they_are_spelled(spelling):
    data = fitted("time", SEEDS[0])[0]
    nodes = data.nodes.drop(columns="year").assign(time=data.nodes["year"].map(spelling.format))
    assert "Labelled nodes are older" in data.among(nodes).fit().summary_


@pytest.mark.parametrize("bias", [None, "time", "patches"])
def test_the_order_of_the_rows_changes_nothing(bias):
    data, detector = fitted(bias, SEEDS[0])
    labelled_first = data.among(data.nodes.sort_values("label", ascending=False))
    new = later("chess", "diving", count=10)
    for other in (data.shuffled(0).fit(), labelled_first.fit()):
        pd.testing.assert_frame_equal(other.flags_, detector.flags_, check_exact=True)
        pd.testing.assert_frame_equal(other.groups_, detector.groups_)
        pd.testing.assert_frame_equal(other.predict(new), detector.predict(new))
        assert other.summary_ == detector.summary_


@pytest.mark.parametrize("method", ["gnnsafe", "support.own_graph"])
def test_nor_does_it_with_another_method(method):
    data = sample()
    first, second = (rows.fit(method, gnn={"epochs": 3}) for rows in (data, data.shuffled(1)))
    pd.testing.assert_frame_equal(first.flags_, second.flags_)


def test_a_new_class_is_one_group():
    data, detector = fitted(None, SEEDS[0])
    groups = by_id(detector.flags_)["group"][data.of("diving")["id"]]
    assert groups.value_counts().iloc[0] >= 0.8 * len(groups)
    assert groups.nunique() == 1


@pytest.mark.parametrize("bias", [None, "class"])
def test_confidence_is_the_chance_that_the_class_is_right(bias):
    data = sample(200, bias=bias, degree=0, seed=3)
    vectors = np.stack(data.nodes["embedding"])
    vectors += np.random.default_rng(0).normal(scale=0.35, size=vectors.shape)
    flags = by_id(data.among(data.nodes.assign(text="", embedding=list(vectors))).fit().flags_)
    known = data.of(*KNOWN)
    flags = flags.loc[known["id"]]
    right = (flags["predicted_class"].to_numpy() == known["truth"].to_numpy()).astype(float)
    assert 0.5 < right.mean() < 0.9
    assert flags["confidence"].mean() == pytest.approx(right.mean(), abs=0.08)
    sure = flags["confidence"] > flags["confidence"].median()
    assert right[sure].mean() > right[~sure].mean() + 0.15
    assert (flags["runner_up"] != flags["predicted_class"]).all()
    assert flags["runner_up"].isin(KNOWN).all()


def test_labels_from_the_heart_of_each_class_are_noticed_and_keep_the_rate():
    data = sample(300, unknown=30, share=1, seed=12)
    nodes = data.nodes
    distance = nodes.groupby("truth")["embedding"].transform(
        lambda vectors: -np.stack(vectors) @ np.stack(vectors).mean(axis=0)
    )
    is_near = distance.astype(float).groupby(nodes["truth"]).rank(pct=True) <= 0.5
    is_drawn = np.random.default_rng(0).random(len(nodes)) < 0.5
    easy = replace(data, nodes=nodes.assign(label=nodes["label"].where(is_near & is_drawn, "")))
    detector = easy.fit()
    assert "more typical of their classes" in detector.summary_
    assert shares_flagged(detector.flags_, nodes)[0] <= 0.05


def test_random_labels_look_random_when_they_outnumber_the_landmarks(monkeypatch):
    monkeypatch.setattr(ridge, "LANDMARKS", 150)
    data = sample(300, unknown=30, seed=13)
    noise = np.random.default_rng(0).normal(scale=0.08, size=(len(data.nodes), 300))
    wide = list(np.hstack([np.stack(data.nodes["embedding"]), noise]))
    detector = replace(data, nodes=data.nodes.assign(embedding=wide)).fit()
    assert detector.saved_.fitted.basis.kind == RANDOM
