from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.graphs import TOPICS
from support.own_graph import NEAREST_MEAN, partly_labelled

from straynode.detect.crossfit import judge_unlabelled
from straynode.detect.folds import deal_folds
from straynode.detect.groups import group_nodes
from straynode.detect.review import Review, review
from straynode.detect.spec import Rate

GRAPH, FEATURES, TRUTH = partly_labelled()
DIVING, ECONOMICS = (np.flatnonzero(name == TRUTH) for name in ("diving", "economics"))


def test_each_new_class_is_one_group_described_by_its_own_words():
    numbers, groups = group_nodes(GRAPH, FEATURES, np.append(DIVING[:30], ECONOMICS), 0)
    assert numbers.tolist() == [2] * 30 + [1] * 60
    for group, topic in zip(groups, ("economics", "diving"), strict=True):
        assert set(group.terms[:5]) <= set(TOPICS[topic].split())
        assert {TRUTH[GRAPH.ids.index(node)] for node in group.typical} == {topic}


def test_later_nodes_join_an_earlier_group_or_start_the_next():
    earlier = group_nodes(GRAPH, FEATURES, DIVING[:15], 0)[1]
    numbers, groups = group_nodes(GRAPH, FEATURES, np.append(DIVING[15:], ECONOMICS), 0, earlier)
    assert (numbers[:45] == 1).mean() > 0.5
    assert set(numbers[45:]) == {groups[0].number} == {2}


@pytest.mark.parametrize("text", ["", "the same text"])
def test_copies_of_one_text_are_one_group_with_one_typical_member(text):
    graph = replace(GRAPH, texts=[text] * len(GRAPH), edges=GRAPH.edges[:0])
    features = FEATURES.copy()
    features[DIVING] = features[DIVING[0]]
    (group,) = group_nodes(graph, features, DIVING, 0)[1]
    assert (group.size, len(group.typical), group.terms) == (60, 1, [])


def test_the_queue_is_ranked_and_explains_each_flag(tmp_path):
    whole = NEAREST_MEAN.task(GRAPH, FEATURES)
    verdicts = judge_unlabelled(NEAREST_MEAN, whole, deal_folds(GRAPH.labels, 0))
    queue = review(GRAPH, FEATURES, verdicts, Rate(), 0).named({1: "reefs"})
    flags = queue.flags
    assert flags["p_value"].is_monotonic_increasing
    for column in ("group", "signal", "nearest_3"):
        assert flags[column].notna().equals(flags["flagged"])
    assert (flags["group_name"] == "reefs").sum() == queue.groups[0].size
    top, labelled = flags.iloc[0], np.flatnonzero(GRAPH.labels >= 0)
    nearest = labelled[np.argsort(-FEATURES[labelled] @ FEATURES[GRAPH.ids.index(top["id"])])[:3]]
    assert [top[f"nearest_{rank}"] for rank in (1, 2, 3)] == [GRAPH.ids[node] for node in nearest]
    assert top["nearest_classes"] == "; ".join(TRUTH[nearest])
    queue.save(tmp_path)
    pd.testing.assert_frame_equal(Review.load(tmp_path).flags, flags)


def test_later_nodes_without_edges_join_a_group_by_their_text():
    earlier, later = (
        group_nodes(GRAPH, FEATURES, DIVING[:30], 0)[1],
        np.append(DIVING[30:], ECONOMICS),
    )
    cut_off = replace(GRAPH, edges=GRAPH.edges[~np.isin(GRAPH.edges, later).any(axis=1)])
    joined = group_nodes(cut_off, FEATURES, later, 0, earlier)[0] <= len(earlier)
    assert joined[:30].mean() > 0.7
    assert not joined[30:].any()


def test_one_tight_topic_with_two_wordings_is_one_group():
    features = FEATURES.copy()
    for part, wording in zip((DIVING[:20], DIVING[20:30]), ECONOMICS[:2], strict=True):
        features[part] = FEATURES[DIVING[0]] + 0.2 * FEATURES[wording]
    (group,) = group_nodes(replace(GRAPH, edges=GRAPH.edges[:0]), features, DIVING[:30], 0)[1]
    assert group.size == 30
