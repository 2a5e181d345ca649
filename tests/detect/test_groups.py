from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtri
from support.graphs import TOPICS
from support.own_graph import partly_labelled

from straynode.detect.groups import Judged, find_groups, join_groups, labelled_mean
from straynode.detect.space import membership
from straynode.detect.wording import with_words, word_presence
from straynode.encode.cosine import unit
from straynode.graph.model import Graph

GRAPH, FEATURES, TRUTH = partly_labelled()
DIVING, ECONOMICS = (np.flatnonzero(name == TRUTH) for name in ("diving", "economics"))
ORIGIN = labelled_mean(GRAPH, FEATURES)


def judged(graph, features, strange, scores=3.0):
    """The `strange` nodes get `scores`, and the other unlabelled ones those of known nodes."""
    nodes, classes = np.flatnonzero(graph.labels < 0), range(graph.labels.max() + 1)
    everyone = ndtri(np.random.default_rng(0).uniform(0.01, 0.94, len(graph)))
    everyone[strange] = scores
    means = np.array([features[graph.labels == index].mean(axis=0) for index in classes])
    predicted = (features[nodes] @ means.T).argmax(axis=1)
    return Judged(nodes, everyone[nodes], predicted, everyone[nodes] > 1.64)


def groups_among(strange, *more):
    """The groups when `strange` are the only nodes of new classes."""
    nodes = np.append(strange, np.setdiff1d(np.arange(len(GRAPH)), [DIVING, ECONOMICS]))
    graph, features = GRAPH.subgraph(nodes), FEATURES[nodes]
    return find_groups(graph, features, judged(graph, features, np.arange(len(strange))), *more)


def holds(group, nodes):
    """Nine in ten of `nodes`, and no other."""
    ids = {GRAPH.ids[node] for node in nodes}
    return set(group.members) <= ids and group.size == len(group.members) >= 0.9 * len(ids)


def table(sizes, width=200, noise=0.07, offset=0.0):
    """Classes of these sizes and no edges. A third of each of the first six is labelled."""
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    centres = unit(rng.normal(size=(len(sizes), width)))
    features = unit(centres[truth] + rng.normal(scale=noise, size=(len(truth), width)) + offset)
    labels = np.where((truth < 6) & (np.arange(len(truth)) % 3 == 0), truth, -1)
    names = [f"n{node}" for node in range(len(truth))]
    graph = Graph(names, names, labels, list("abcdef"), np.empty((0, 2), int))
    return graph, features.astype(np.float32), truth


def test_each_new_class_is_one_group_described_by_its_own_words():
    groups = groups_among(np.append(DIVING[:30], ECONOMICS))
    assert [group.number for group in groups] == [1, 2]
    assert holds(groups[0], ECONOMICS)
    assert holds(groups[1], DIVING[:30])
    for group, topic in zip(groups, ("economics", "diving"), strict=True):
        assert set(group.terms[:5]) <= set(TOPICS[topic].split())
        assert group.typical == group.members[:5]


@pytest.mark.parametrize("offset", [0, 0.3], ids=["wide encoder", "all cosines above 0.9"])
def test_twenty_new_classes_are_twenty_groups_and_strays_are_in_none(offset):
    graph, features, truth = table([45] * 6 + [15] * 20 + [1] * 25, offset=offset)
    groups = find_groups(graph, features, judged(graph, features, truth >= 6))
    classes = [truth[[int(id_[1:]) for id_ in group.members]].tolist() for group in groups]
    assert sorted(classes) == [[index] * 15 for index in range(6, 26)]


def test_a_clear_group_takes_in_its_unflagged_members():
    graph, features, truth = table([45] * 6 + [40])
    scores = np.resize([3, 3, 3, 1.2], 40)
    (group,) = find_groups(graph, features, judged(graph, features, truth == 6, scores))
    assert set(group.members) == {f"n{node}" for node in np.flatnonzero(truth == 6)}


def test_false_alarms_from_all_over_the_known_classes_are_in_no_group():
    graph, features, _ = table([90] * 6)
    alarms = np.flatnonzero(graph.labels < 0)[::20]
    assert find_groups(graph, features, judged(graph, features, alarms, 2.0)) == []


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_rows_changes_nothing(seed):
    graph, features, truth = table([45] * 6 + [30, 20, 10], noise=0.2)
    found, order = judged(graph, features, truth >= 6), np.random.default_rng(seed).permutation(330)
    moved = replace(found, nodes=np.argsort(order)[found.nodes])
    before, after = (
        [(group.number, group.name, group.members) for group in find_groups(*arguments)]
        for arguments in [(graph, features, found), (graph.subgraph(order), features[order], moved)]
    )
    assert before == after != []


def test_a_group_keeps_its_number_and_name_when_a_larger_one_arrives():
    earlier = [replace(group, name="reefs") for group in groups_among(DIVING[:15])]
    diving, economics = groups_among(np.append(DIVING[:30], ECONOMICS), earlier)
    assert (diving.number, diving.name, economics.number) == (1, "reefs", 2)
    assert holds(diving, DIVING[:30])


def test_the_number_of_a_group_that_has_gone_is_not_given_again():
    assert [group.number for group in groups_among(ECONOMICS, groups_among(DIVING))] == [2]
    assert [group.number for group in groups_among(ECONOMICS, [], 7)] == [8]


@pytest.mark.parametrize("edges", [slice(None), slice(0)], ids=["linked", "without edges"])
def test_a_later_node_joins_a_saved_group_whatever_comes_with_it(edges):
    saved = [replace(group, number=4) for group in groups_among(DIVING[:30])]
    later, links = np.append(DIVING[30:], ECONOMICS), replace(GRAPH, edges=GRAPH.edges[edges])

    def joined(nodes):
        return join_groups(saved, FEATURES, nodes, links.adjacency[nodes], ORIGIN).tolist()

    assert joined(later) == [joined(node)[0] for node in later[:, None]]
    assert joined(DIVING[30:]).count(4) > 21
    assert not any(joined(ECONOMICS))


@pytest.mark.parametrize("is_telling", [True, False])
def test_words_count_as_far_as_they_tell_the_labelled_classes_apart(is_telling):
    truth = np.repeat([0, 1, 2], 20)
    labels = np.where((truth < 2) & (np.arange(60) % 2 == 0), truth, -1)
    # Every fifth node is a little nearer to the wrong class.
    closeness = 0.1 * np.eye(3)[(truth + (np.arange(60) % 5 == 0)) % 3]
    topics = truth if is_telling else np.where(truth < 2, np.arange(60) // 2 % 2, 2)
    presence = word_presence([["Oracle", "haskell", "sockets"][topic] for topic in topics])
    fits = with_words(closeness, presence, membership(truth, 3), labels)
    assert (fits.argmax(axis=1) == truth).all() if is_telling else (fits == closeness).all()


def test_forms_of_a_word_fall_together_in_any_script():
    presence = word_presence(["card_payments", "Payment cards?", "退款", "我要退款了"])
    assert (presence @ presence.T).toarray()[[0, 2, 0], [1, 3, 3]].tolist() == [2, 1, 0]
