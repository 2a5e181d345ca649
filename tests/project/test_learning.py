import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.graphs import planted_graph

from straynode.encode.cosine import unit
from straynode.graph.model import UNLABELLED, adjacency
from straynode.project.learner import NO_CLASS, OTHER, SKIPPED, Learner
from straynode.project.picking import MAY_BE_NEW, TYPICAL, pick
from straynode.project.suspects import find_suspects

# Four known classes, with a fifth of their nodes labelled, and four rare new ones.
SIZES = [100, 100, 100, 100, 30, 15, 10, 6]
TRUTH = np.repeat(np.arange(len(SIZES)), SIZES)
NAMES = [f"class {index}" for index in range(len(SIZES))]
LABELS = np.where((TRUTH < 4) & (np.arange(len(TRUTH)) % 5 == 0), TRUTH, UNLABELLED)
NOTHING = np.full(len(TRUTH), UNLABELLED)
FIRST = np.searchsorted(TRUTH, np.arange(len(SIZES)))
CENTRES = np.eye(64, dtype=np.float32)[: len(SIZES)]
NOISE = np.random.default_rng(0).normal(scale=0.12, size=(len(TRUTH), 64)).astype(np.float32)
FEATURES = unit(CENTRES[TRUTH] + NOISE)


def unlinked(features, texts=None):
    texts = texts or [f"text{node}" for node in range(len(features))]
    return Learner(features, adjacency(np.empty((0, 2), int), len(features)), texts)


LEARNER = unlinked(FEATURES)


def answered(labels, nodes, verdicts=None):
    labels = labels.copy()
    labels[nodes] = TRUTH[nodes] if verdicts is None else verdicts
    return labels


def picks(labels, count, reviewed=(), learner=LEARNER, **options):
    beliefs = learner.learn(labels, len(NAMES))
    return pick(learner, beliefs, NAMES, count, reviewed=np.array(reviewed, int), **options)


def classes_of(picked):
    return sorted(TRUTH[each.node] for each in picked)


def test_one_example_makes_a_rare_class_predictable():
    labels = answered(LABELS, FIRST[4:])
    right = LEARNER.learn(labels, len(NAMES)).predicted == TRUTH
    assert min(right[(index == TRUTH) & (labels < 0)].mean() for index in range(8)) >= 0.8


def test_a_class_with_no_label_is_unseen_and_is_never_predicted():
    beliefs = LEARNER.learn(LABELS, len(NAMES))
    assert beliefs.unseen[TRUTH >= 4].mean() > 0.3 > 0.05 > beliefs.unseen[TRUTH < 4].mean()
    assert beliefs.predicted.max() == beliefs.runner_up.max() == 3


def test_names_alone_predict_their_classes():
    assert (LEARNER.learn(NOTHING, len(NAMES), CENTRES).predicted == TRUTH).mean() > 0.9


def mentioning_learner():
    """A rare class looks much like the first. Each text has its class's word."""
    words = [f"topic{letter}"[::-1] for letter in "abcdefgh"]
    texts = [f"{words[index]} text{node}" for node, index in enumerate(TRUTH)]
    centres = CENTRES.copy()
    centres[5] = CENTRES[0] + 0.7 * CENTRES[5]
    return unlinked(unit(unit(centres)[TRUTH] + NOISE), texts), words


def test_the_words_of_a_name_find_a_class_that_the_vectors_blur():
    (learner, words), labels = mentioning_learner(), answered(LABELS, FIRST[4:])
    named, nameless = (learner.learn(labels, 8, names=names) for names in (words, ()))
    assert (named.predicted[TRUTH == 5] == 5).mean() > 0.8
    assert (nameless.predicted[TRUTH == 5] == 5).mean() < 0.5
    assert (named.predicted == TRUTH).mean() > 0.98


@pytest.mark.parametrize("kind", ["codes", "the words of other classes"])
def test_names_that_the_labels_do_not_bear_out_change_nothing(kind):
    (learner, words), labels = mentioning_learner(), answered(LABELS, FIRST[4:])
    names = [f"K-{index}" for index in range(8)] if kind == "codes" else words[2:] + words[:2]
    named, nameless = (learner.learn(labels, 8, names=names) for names in (names, ()))
    assert (named.predicted == nameless.predicted).all()


def test_links_classify_nodes_whose_texts_say_nothing():
    graph, features = planted_graph(degree=10)
    blank, rng = np.arange(0, len(graph), 6), np.random.default_rng(0)
    features[blank] = unit(rng.normal(size=(1, features.shape[1])))
    texts = ["" if node % 6 == 0 else text for node, text in enumerate(graph.texts)]
    labels = np.where(np.arange(len(graph)) % 6 == 1, graph.labels, UNLABELLED)
    predicted = Learner(features, graph.adjacency, texts).learn(labels, 5).predicted
    assert (predicted == graph.labels)[blank].mean() > 0.9


def test_a_verdict_holds_for_every_copy_of_its_text():
    nodes = np.append(np.arange(len(TRUTH)), np.full(50, 1))
    learner = unlinked(FEATURES[nodes], [f"text{node}" for node in nodes])
    beliefs = learner.learn(answered(LABELS[nodes], [1], 2), len(NAMES))
    assert set(beliefs.predicted[len(TRUTH) :]) == {2}
    assert (beliefs.predicted[:100] == 0).mean() > 0.95


def test_the_first_picks_are_one_node_of_each_new_class():
    picked = picks(LABELS, 4, scores=3.0 * (TRUTH >= 4))
    assert classes_of(picked) == [4, 5, 6, 7]
    assert {each.reason for each in picked} == {MAY_BE_NEW}


def test_with_no_labels_the_first_picks_cover_the_large_classes():
    picked = picks(NOTHING, 4)
    assert classes_of(picked) == [0, 1, 2, 3]
    assert {(each.suggested, each.reason) for each in picked} == {(NO_CLASS, TYPICAL)}


def test_once_every_class_is_found_the_picks_go_to_those_with_few_labels():
    picked = picks(answered(LABELS, FIRST[4:]), 6, FIRST[4:], scores=3.0 * (TRUTH >= 4))
    assert classes_of(picked)[1] >= 4
    assert any("hard to predict from 1 label." in each.reason for each in picked)


@pytest.mark.parametrize("verdict", [OTHER, SKIPPED, None], ids=["other", "skip", "taken"])
def test_picks_move_away_from_a_node_that_is_set_aside(verdict):
    scores = 3.0 * (TRUTH >= 4)
    (first,) = picks(LABELS, 1, scores=scores)
    if verdict is None:
        later = picks(LABELS, 3, scores=scores, taken=[first.node])
    else:
        later = picks(answered(LABELS, [first.node], verdict), 3, [first.node], scores=scores)
    assert classes_of([first, *later]) == [4, 5, 6, 7]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(SKIPPED, 2)), min_size=1, max_size=12))
def test_any_few_nodes_give_chances_and_each_open_text_is_picked_once(nodes):
    kinds, labels = np.array(nodes).T
    learner = unlinked(FEATURES[FIRST[kinds]], [f"text{kind}" for kind in kinds])
    beliefs = learner.learn(labels, 3)
    assert (beliefs.chances.sum(axis=1) + beliefs.unseen <= 1 + 1e-5).all()
    of_no_class = np.isin(kinds, np.setdiff1d(kinds[labels == OTHER], kinds[labels >= 0]))
    assert set(beliefs.predicted[~of_no_class]) <= (set(labels[labels >= 0]) or {NO_CLASS})
    assert set(beliefs.predicted[of_no_class & (labels != OTHER)]) <= {NO_CLASS}
    reviewed = np.flatnonzero(labels != UNLABELLED)
    picked = pick(learner, beliefs, NAMES[:3], 20, reviewed=reviewed)
    assert sorted(kinds[each.node] for each in picked) == sorted(set(kinds) - set(kinds[reviewed]))
    doubt = find_suspects(learner, labels, 3).doubt
    assert ((doubt >= 0) & (doubt <= 1)).all()


def test_flipped_labels_are_the_suspects_and_get_their_true_class():
    flipped = np.flatnonzero(LABELS >= 0)[::13]
    found = find_suspects(LEARNER, answered(LABELS, flipped, (TRUTH[flipped] + 1) % 4), 4)
    suspected = found.nodes[: found.probable]
    assert sorted(suspected) == flipped.tolist()
    assert (found.likelier[: found.probable] == TRUTH[suspected]).all()


def test_right_labels_are_not_suspected_though_their_class_has_no_other():
    labels = answered(LABELS, [*FIRST[4:], FIRST[4] + 1])
    assert find_suspects(LEARNER, labels, len(NAMES)).probable == 0
