"""Whatever the graph and the method, a detector fits, is saved, loads, scores and reports."""

import numpy as np
import pandas as pd
import pytest
from support.field import by_id, later, sample
from support.graphs import KNOWN, QUICK
from support.own_graph import shares_flagged, tables

from straynode import Detector
from straynode.detect.basis import UNCALIBRATED
from straynode.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
DATA = sample(30, unknown=10, share=0.5)
NODES, NEW = DATA.nodes, later("chess", "farming", count=10)
LABELLED = NODES[NODES["label"] != ""]
ONE_VECTOR = [NODES["embedding"].iloc[0]] * len(NODES)
# The nodes, and whether their labels can calibrate.
GRAPHS = {
    "one node": (LABELLED[:1], False),
    "three nodes": (pd.concat([LABELLED[:2], DATA.of("diving")[:1]]), False),
    "no labels": (NODES.assign(label=""), False),
    "one class": (NODES.assign(label=NODES["label"].where(NODES["label"] == "chess", "")), False),
    "a class a node": (NODES.assign(label=NODES["id"].where(NODES["label"] != "", "")), False),
    "18 labels": (NODES.drop(LABELLED.index[18:]), False),
    "19 labels": (NODES.drop(LABELLED.index[19:]), True),
    "no unlabelled node": (LABELLED, True),
    "one unlabelled node": (pd.concat([LABELLED, DATA.of("diving")[:1]]), True),
    "empty texts with vectors": (NODES.assign(text=""), True),
    "equal texts with vectors": (NODES.assign(text="same"), True),
    "all equal": (NODES.assign(text="same", embedding=ONE_VECTOR), False),
    "all empty": (NODES.assign(text="", embedding=ONE_VECTOR), False),
    "equal vectors": (NODES.assign(embedding=ONE_VECTOR), True),
}


def through_the_disk(detector, folder, new, method=None):
    """The flags of `new`, once a loaded detector has been seen to give the same."""
    detector.save(folder)
    loaded, flags = Detector.load(folder, method), detector.predict(new)
    pd.testing.assert_frame_equal(loaded.flags_, detector.flags_)
    pd.testing.assert_frame_equal(loaded.predict(new), flags)
    assert loaded.summary_ == detector.summary_
    return flags


@pytest.mark.parametrize("method", ["blend", "plain_nearest"])
@pytest.mark.parametrize("name", GRAPHS)
def test_an_odd_graph(name, method, tmp_path):
    nodes, calibrates = GRAPHS[name]
    detector = DATA.among(nodes).fit(method)
    assert set(detector.flags_["id"]) == set(nodes["id"][nodes["label"] == ""])
    assert (detector.saved_.fitted.basis.kind != UNCALIBRATED) == calibrates
    for flags in (detector.flags_, through_the_disk(detector, tmp_path, NEW)):
        if calibrates:
            assert flags["p_value"].between(0, 1).all()
            assert np.isfinite(flags[["score", "confidence"]]).all(axis=None)
        else:
            assert flags["p_value"].isna().all()
            assert not flags["flagged"].any()
    assert calibrates or "Nothing can be flagged before" in detector.summary_
    assert not detector.self_check()["auroc"].isna().any()


@pytest.mark.parametrize("name", ["no labels", "18 labels", "all empty"])
def test_the_report_says_why_nothing_is_flagged(name, tmp_path):
    DATA.among(GRAPHS[name][0]).fit().report(tmp_path / "report.html")
    assert "Nothing can be flagged before" in (tmp_path / "report.html").read_text()


def test_too_few_labels_still_give_a_class_and_a_rate_of_ones_own_is_refused():
    data = DATA.among(GRAPHS["18 labels"][0])
    detector, known = data.fit(), data.of(*KNOWN)
    assert (
        by_id(detector.flags_)["predicted_class"][known["id"]].to_numpy() == known["truth"]
    ).mean() > 0.9
    assert (detector.predict(later("chess"))["predicted_class"] == "chess").mean() > 0.8
    with pytest.raises(InputError, match="needs at least 99 labelled nodes"):
        data.fit(false_alarm_rate=0.01)


@pytest.mark.parametrize(
    "method", ["gnnsafe", "plain_logistic", "plain_nearest", "support.own_graph"]
)
def test_another_method_takes_the_same_way(method, tmp_path):
    data, new = sample(60, seed=1), later("chess", "farming")
    detector = data.fit(method, gnn=QUICK | {"epochs": 25})
    assert shares_flagged(detector.flags_, data.nodes)[0] < 0.12
    flags = by_id(through_the_disk(detector, tmp_path, new, method)).loc[new["id"]]
    chess = flags[(new["truth"] == "chess").to_numpy()]
    assert chess["flagged"].mean() < 0.2
    assert flags["p_value"].drop(chess.index).median() < chess["p_value"].median()
    assert (chess["predicted_class"] == "chess").mean() > 0.8
    assert chess["confidence"].mean() > 0.7
    assert flags["runner_up"].isin(KNOWN).all()


def test_empty_texts_are_set_apart_and_counted(topic_encoder):
    nodes, edges = tables()[:2]
    empty = nodes.index[nodes["label"] == ""][:37]
    nodes.loc[empty, "text"] = np.resize(["", " ", "\n"], 37)
    detector = Detector(encoder=topic_encoder).fit(nodes, edges)
    last = detector.flags_[-37:]
    assert set(last["id"]) == set(nodes["id"][empty])
    assert last["p_value"].isna().all()
    assert not last["flagged"].any()
    assert "Set apart 37 nodes with no text" in detector.summary_
    assert detector.predict(["", "reef coral"])["p_value"].isna().tolist() == [True, False]


def test_a_class_whose_labelled_texts_are_all_empty_is_never_predicted(topic_encoder):
    nodes, edges = tables()[:2]
    nodes.loc[nodes["label"] == "baking", "text"] = ""
    detector = Detector(encoder=topic_encoder).fit(nodes, edges)
    for flags in (detector.flags_, detector.predict(nodes["text"][nodes["text"] != ""][:50])):
        assert set(flags["predicted_class"]) == {"astronomy", "chess"}
