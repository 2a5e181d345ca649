import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge
from straynode.detect.blend.memo import remember_last
from support.graphs import planted_graph

from straynode.detect.blend import ridge, walk
from straynode.detect.blend.vectors import fit_space, text_vectors
from straynode.encode import similar
from straynode.encode.cosine import unit
from straynode.graph.model import adjacency, undirected
from straynode.graph.operators import smooth


def points(count, width=8, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, width)).astype(np.float32))


def test_the_ridge_agrees_with_scikit_learn(monkeypatch):
    monkeypatch.setattr(ridge, "FIT_BLOCK", 16)
    examples, queries = points(40), points(300, seed=1)
    targets = ridge.one_hot(np.arange(40) % 3)

    def kernel(left):
        return (left @ examples.T) ** 3 + ridge.LINEAR_TERM * left @ examples.T

    model = KernelRidge(ridge.PENALTY, kernel="precomputed").fit(kernel(examples), targets)
    largest, column = ridge.best_output(*ridge.fit_ridge(examples, targets), queries)
    expected = model.predict(kernel(queries))
    assert_allclose(largest, expected.max(axis=1), atol=0.02)
    assert np.mean(column == expected.argmax(axis=1)) > 0.98


def test_the_ridge_predicts_zero_for_a_direction_that_it_never_saw():
    axes = np.eye(3, dtype=np.float32)
    largest, column = ridge.best_output(*ridge.fit_ridge(axes[:2], np.eye(2)), axes)
    own = 1 + ridge.LINEAR_TERM
    assert_allclose(largest, [own / (own + ridge.PENALTY)] * 2 + [0], atol=1e-3)
    assert_array_equal(column[:2], [0, 1])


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
def test_smoothing_keeps_a_constant_whatever_the_degrees(pairs, link_share):
    neighbours = similar.text_neighbours(points(12), 3)
    both, by_text = walk.walks(adjacency(undirected(pairs), 12), neighbours, link_share)
    assert_allclose(smooth(both, np.ones(12), 5, 0.1), 1, atol=1e-5)
    assert_allclose(by_text.sum(axis=1), 1, atol=1e-5)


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


def test_work_is_reused_until_an_argument_changes():
    calls = []

    @remember_last
    def total(texts, arrays):
        calls.append(len(texts))
        return arrays["values"].sum()

    values = np.ones(3)
    assert total(["a"], {"values": values}) == total(["a"], {"values": values.copy()}) == 3
    values[0] = 5
    assert total(["a"], {"values": values}) == total(["a", "b"], {"values": values}) == 7
    assert calls == [1, 1, 2]
