from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import HashingVectorizer
from support.graphs import planted_graph

from straynode.detect.blend import walk
from straynode.detect.blend.classes import with_plain_members
from straynode.detect.blend.vectors import _word_counts, fit_space, text_vectors
from straynode.encode import similar
from straynode.encode.cosine import unit
from straynode.graph.model import Graph, undirected


def points(count, width=8, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, width)).astype(np.float32))


@pytest.mark.parametrize("first", [0, 290, 600])
def test_text_neighbours_are_the_nearest_others(first):
    vectors = points(600)
    similarity = vectors @ vectors.T - 9 * np.eye(600)
    expected = np.argsort(-similarity, axis=1)[first:, :3]
    assert_array_equal(similar.text_neighbours(vectors, 3, first), expected)


def test_cells_find_most_of_the_nearest_and_the_same_for_late_nodes(monkeypatch):
    vectors = points(3000, width=4)
    exact = similar.text_neighbours(vectors, 5)
    monkeypatch.setattr(similar, "CANDIDATES", 200)
    found = similar.text_neighbours(vectors, 5)
    assert np.mean(list(map(np.isin, exact, found))) > 0.97
    assert np.mean(similar.text_neighbours(vectors, 5, first=2900) == found[2900:]) > 0.99


def test_copies_of_one_text_have_distinct_neighbours_other_than_themselves(monkeypatch):
    monkeypatch.setattr(similar, "CANDIDATES", 50)
    vectors = points(3)[np.arange(600) % 3] * (np.arange(600) > 9)[:, None]
    found = similar.text_neighbours(vectors, 5)
    assert all(len({node, *row}) == 6 for node, row in enumerate(found))


@pytest.mark.parametrize(("homophily", "expected"), [(1, 1), (0.5, 0.5), (0, 0)])
def test_link_agreement_measures_homophily(homophily, expected):
    graph, features = planted_graph(per_class=200, homophily=homophily)
    labelled = np.arange(0, len(graph), 4)
    vectors = features - features.mean(axis=0)
    agreement = walk.link_agreement(graph.adjacency, vectors, graph.labels, labelled)
    assert agreement == pytest.approx(expected, abs=0.1)


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11))), st.floats(0, 1))
def test_smoothing_keeps_a_constant_whatever_the_degrees(pairs, link_trust):
    graph = Graph(list("abcdefghijkl"), [""] * 12, np.arange(12) % 2, ["a", "b"], undirected(pairs))
    ground, nodes = walk.Ground.of(graph, points(12))
    steps = replace(ground, link_trust=link_trust).walk(
        nodes.similar, nodes.closeness, graph.adjacency
    )
    assert steps.min() >= 0
    assert steps.sum(axis=1).max() <= 1 + 1e-5
    assert_allclose(walk.smooth(steps, np.ones((12, 1)), 0.1), 1, atol=1e-5)


def test_a_step_is_a_weighted_mean_in_which_the_node_keeps_what_is_left():
    steps = csr_array([[0.5, 0.25]])
    values, own = np.array([[4.0], [8.0]]), np.array([[1.0]])
    # Half restarts, and of the other half a quarter stays.
    assert walk.step(steps, values, own, 0.5).item() == 0.5 * (2 + 2 + 0.25) + 0.5
    counted = np.array([1.0, 0])
    assert walk.step(steps, values * counted[:, None], own, 0.5, counted).item() == 0.5 * 2.5 + 0.5


def test_the_least_strange_nodes_join_their_predicted_class(monkeypatch):
    monkeypatch.setattr("straynode.detect.blend.classes.JOINING", 0.5)
    labels, predicted = np.array([0, 1, -1, -1, -1, -1]), np.array([1, 1, 0, 0, 1, 1])
    members = with_plain_members(labels, predicted, np.array([9, 9, 2, 1, 3, 4]))
    assert members.tolist() == [0, 1, -1, 0, 1, -1]


def test_a_vector_depends_on_its_own_text_alone():
    graph, features = planted_graph()
    space = fit_space(graph.texts, features, True)
    vectors = text_vectors(space, graph.texts, features)
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert_allclose(text_vectors(space, graph.texts[:2], features[:2]), vectors[:2], atol=1e-6)


def test_texts_of_unseen_words_are_not_alike_for_that_reason():
    graph, features = planted_graph()
    space = fit_space(graph.texts, features, True)
    vectors = text_vectors(space, ["zyzzyva", ""], features[:2])
    assert not vectors[:, features.shape[1] :].any()


def test_words_are_hashed_as_scikit_learn_hashes_them():
    """Saved detectors know their words by those hashes."""
    rng = np.random.default_rng(0)
    pieces = [*"aB_9 \n\t\xa0\u2003,.-'İß退款é", "ΟΔΟΣ", " the ", "e\u0301"]
    texts = ["".join(rng.choice(pieces, size)) for size in [0, 3_000, *rng.integers(40, size=300)]]
    hasher = HashingVectorizer(norm=None, alternate_sign=False)
    expected = hasher.transform(text[:2_000] for text in texts)
    assert (_word_counts(texts) != expected).nnz == 0
