import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from straynode.graph.matrices import averaging_matrix, gcn_matrix, sample_entries
from straynode.graph.model import adjacency, undirected
from straynode.graph.operators import Operator, propagate, receptive_field

PATH_AND_LONER = adjacency(np.array([[0, 1], [1, 2]]), 4)
NODE = st.integers(0, 11)
GRAPHS = st.lists(st.tuples(NODE, NODE), max_size=60).map(lambda e: adjacency(undirected(e), 12))
quick = settings(derandomize=True, max_examples=25, deadline=None)


def test_gcn_matrix_by_hand():
    link = 6**-0.5
    expected = [[1 / 2, link, 0, 0], [link, 1 / 3, link, 0], [0, link, 1 / 2, 0], [0, 0, 0, 1]]
    assert_allclose(gcn_matrix(PATH_AND_LONER).toarray(), expected, rtol=1e-6)


def test_propagation_by_hand_leaves_a_lone_node_its_value():
    values = torch.tensor([8.0, 0, 0, 5])
    assert propagate(values, PATH_AND_LONER, 1, 0.5).tolist() == [4, 2, 0, 5]
    assert propagate(values, PATH_AND_LONER, 2, 0.5).tolist() == [3, 2, 1, 5]


@quick
@given(GRAPHS, st.booleans())
def test_products_and_gradients_equal_dense_ones(graph, symmetric):
    matrix = gcn_matrix(graph) if symmetric else graph[[3, 1, 1, 7]]
    values = torch.linspace(-1, 2, 36).reshape(12, 3).requires_grad_()
    sparse = Operator(matrix, symmetric=symmetric) @ values
    dense = torch.tensor(matrix.toarray()) @ values
    torch.testing.assert_close(sparse, dense)
    torch.testing.assert_close(
        *(torch.autograd.grad(y.sin().sum(), values) for y in (sparse, dense))
    )


@quick
@given(GRAPHS, st.lists(NODE, min_size=1), st.integers(0, 3))
def test_a_receptive_field_gives_the_rows_of_full_propagation(graph, nodes, hops):
    values = torch.arange(12.0).cos()
    sources, operators = receptive_field(
        averaging_matrix(graph, 0.3), np.array(nodes), hops, None, np.random.default_rng(0)
    )
    part = values[sources]
    for operator in operators:
        part = operator @ part
    torch.testing.assert_close(part, propagate(values, graph, hops, 0.3)[nodes])


@quick
@given(GRAPHS, st.integers(1, 5))
def test_sampling_bounds_each_row_and_keeps_its_sum(graph, fanout):
    matrix = gcn_matrix(graph)
    sample = sample_entries(matrix, fanout, np.random.default_rng(0))
    assert np.diff(sample.indptr).max() <= fanout
    assert not sample.toarray()[matrix.toarray() == 0].any()
    assert_allclose(sample.sum(axis=1), matrix.sum(axis=1), rtol=1e-5)


def test_sampling_is_unbiased():
    star = averaging_matrix(adjacency(np.array([[0, leaf] for leaf in range(1, 6)]), 6), 0.4)
    sample = sample_entries(star[[0] * 5000], 2, np.random.default_rng(0))
    assert sample.mean(axis=0) == pytest.approx([0.4, *[0.12] * 5], abs=0.01)
