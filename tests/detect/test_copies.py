"""Copies and near-copies count once."""

import numpy as np
import pandas as pd
import pytest
from support.field import assert_same, by_id, copies_of, later, sample
from support.graphs import KNOWN

from straynode.detect.copies import SET_APART, Copies, is_near_copy
from straynode.detect.look_alikes import LookAlikes
from straynode.graph.model import Graph, undirected

DATA = sample(100, unknown=25, seed=7)
TICKET = "my card was charged twice for the same order last week"
either = pytest.mark.parametrize("near", [False, True], ids=["exact", "near"])


@pytest.fixture(scope="module")
def detector():
    return DATA.fit()


def sets(texts, axes, labels=None, edges=()):
    """The graph, its copies, and the ids in each set. A node's vector is one of the axes."""
    labels = np.array(labels or [-1] * len(texts))
    graph = Graph(list("abcdefgh"[: len(texts)]), texts, labels, ["x", "y"], undirected(edges))
    copies = Copies.among(graph, np.eye(8, dtype=np.float32)[axes])
    members = (np.array(graph.ids)[copies.place == place] for place in range(len(copies.originals)))
    return graph, copies, sorted(map("".join, members))


@pytest.mark.parametrize(
    ("other", "distance", "expected"),
    [
        (TICKET.upper() + "!!", 0.05, True),
        (f"Re: {TICKET} #4711", 0.05, True),
        (TICKET.replace("charged", "chraged"), 0.05, True),
        (TICKET, 0.5, False),
        (TICKET.replace("charged twice", "never refunded"), 0.05, False),
        (f"{TICKET} and now the app will not let me sign in to see it", 0.05, False),
        ("", 0.05, False),
    ],
)
def test_what_is_a_near_copy(other, distance, expected):
    assert (
        is_near_copy(TICKET, other, distance) == is_near_copy(other, TICKET, distance) == expected
    )


def test_a_set_has_its_shortest_text_its_commonest_label_and_all_its_links():
    texts = [f"{TICKET}!", TICKET, TICKET, TICKET, "other", " ", "third"]
    edges = [(0, 1), (0, 4), (2, 4), (3, 6), (5, 6)]
    graph, copies, found = sets(texts, [0, 0, 0, 0, 1, 2, 3], [-1, 0, 1, 1, -1, 0, -1], edges)
    assert found == ["abcd", "e", "g"]
    assert copies.place[5] == SET_APART
    once = copies.once(graph)
    assert dict(zip(once.texts, once.labels, strict=True)) == {TICKET: 1, "other": -1, "third": -1}
    assert dict(zip(once.texts, once.degrees, strict=True)) == {TICKET: 2, "other": 1, "third": 1}


def test_near_copies_with_different_labels_stay_apart():
    texts = [f"{TICKET} 1", f"{TICKET} 2", "other"]
    assert sets(texts, [0, 0, 1], [0, 1, -1])[2] == ["a", "b", "c"]
    assert sets(texts, [0, 0, 1], [0, -1, -1])[2] == ["ab", "c"]


@pytest.mark.parametrize("text", ["", "same"])
def test_equal_texts_with_vectors_of_their_own_are_copies_only_if_those_are_equal(text):
    assert sets([text] * 5, [1, 2, 1, 3, 2])[2] == ["ac", "be", "d"]


@either
def test_a_burst_of_copies_changes_no_other_node_and_is_no_group(detector, near):
    originals = pd.concat(
        [DATA.of("chess")[:1], DATA.of("diving")[:1], DATA.of("baking", labelled=True)[:1]]
    )
    burst = DATA.plus(copies_of(originals, 150, near=near)).fit()
    flags, before = by_id(burst.flags_), by_id(detector.flags_)
    pd.testing.assert_frame_equal(flags.loc[before.index], before)
    pd.testing.assert_frame_equal(burst.groups_, detector.groups_)
    for id_ in originals["id"][:2]:
        copies = flags[flags.index.str.endswith(f" of {id_}")]
        assert len(copies) == 150
        for column in ("flagged", "p_value", "predicted_class", "group"):
            assert set(copies[column]) == {before[column][id_]}


@either
def test_repeating_the_labelled_texts_changes_no_p_value(detector, near):
    repeats = copies_of(DATA.of(*KNOWN, labelled=True), 2, near=near)
    repeated = DATA.plus(repeats.assign(label=repeats["truth"])).fit()
    # Any of a text's exact copies may be the one that explains a flag.
    examples = [] if near else ["nearest_1", "nearest_2", "nearest_3"]
    assert_same(*(one.flags_.drop(columns=examples) for one in (repeated, detector)))


@either
def test_a_copy_of_a_labelled_text_is_of_its_class_however_strange_the_text(near):
    odd = later("farming", count=1).assign(label="chess")
    copies = copies_of(odd, 25, near=near)
    in_the_fit = by_id(DATA.plus(odd, copies).fit().flags_).loc[copies["id"]]
    for flags in (in_the_fit, DATA.plus(odd).fit().predict(copies)):
        assert not flags["flagged"].any()
        assert set(flags["predicted_class"]) == {"chess"}
        assert set(flags["confidence"]) == {1}


@pytest.mark.parametrize("text", ["", "same"])
def test_so_is_a_copy_of_a_labelled_vector_whose_text_says_nothing(text):
    data = DATA.among(DATA.nodes.assign(text=text))
    copies = copies_of(data.of(*KNOWN, labelled=True), 1)
    flags = by_id(data.fit().predict(copies)).loc[copies["id"]]
    assert set(flags["p_value"]) == {1}
    assert flags["predicted_class"].tolist() == copies["truth"].tolist()


def test_a_class_with_one_label_is_predicted_and_its_look_alikes_are_not_flagged():
    alike = later("farming", count=31)
    vectors = np.stack(alike["embedding"]) + np.eye(32)[5]
    alike = alike.assign(embedding=list(vectors), label=["farming"] + [""] * 30)
    unlabelled = DATA.plus(alike[1:16]).fit()
    assert by_id(unlabelled.flags_)["flagged"][alike["id"][1:16]].mean() > 0.8
    detector = DATA.plus(alike[:16]).fit()
    for flags in (by_id(detector.flags_).loc[alike["id"][1:16]], detector.predict(alike[16:])):
        assert set(flags["predicted_class"]) == {"farming"}
        assert flags["flagged"].sum() <= 1
    assert by_id(detector.flags_)["flagged"][DATA.of("diving")["id"]].mean() > 0.8


def test_only_a_node_as_near_to_the_one_label_as_a_class_is_to_itself_is_spared():
    angles = np.radians([0, 10, 30, 60, 180])
    features = np.column_stack([np.cos(angles), np.sin(angles)])
    look_alikes = LookAlikes.of(np.array([0, 0, 0, 0, 1]), features, np.arange(5))
    # Within the first class, the angles are 10, 20 and 30 degrees.
    angles = np.radians([175, 155, 100, 175])
    found = pd.DataFrame({"predicted": [1, 1, 1, 0], "p_value": 0.3, "score": 0.5})
    found = {name: values.to_numpy() for name, values in found.items()}
    found = look_alikes.spared(found, np.column_stack([np.cos(angles), np.sin(angles)]))
    assert found["p_value"].tolist() == [4 / 5, 2 / 5, 0.3, 0.3]
    assert found["score"][0] < found["score"][1] < found["score"][2] == 0.5
