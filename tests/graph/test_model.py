from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tables import plain

from straynode.graph.model import Graph, undirected

SIZE = 8
node = st.integers(0, SIZE - 1)
pair_lists = st.lists(st.tuples(node, node), max_size=30)
quick = settings(derandomize=True, deadline=None, max_examples=50, database=None)


def graph_of(pairs):
    names = [str(node) for node in range(SIZE)]
    labels, years = np.arange(SIZE) % 3 - 1, np.arange(SIZE) + 2000.0
    texts = [f'"é\n{name}' for name in names]
    return Graph(names, texts, labels, ["a", "b"], undirected(np.array(pairs)), years)


@quick
@given(pair_lists)
def test_edges_adjacency_and_degrees_agree_with_the_set_of_links(pairs):
    graph = graph_of(pairs)
    links = sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})
    assert list(map(tuple, graph.edges.tolist())) == links
    dense = np.zeros((SIZE, SIZE))
    for a, b in links:
        dense[a, b] = dense[b, a] = 1
    np.testing.assert_array_equal(graph.adjacency.toarray(), dense)
    np.testing.assert_array_equal(graph.degrees, dense.sum(axis=1))


def test_large_node_numbers_survive():
    assert undirected(np.array([[2**31 - 1, 2**30]], np.int32)).tolist() == [[2**30, 2**31 - 1]]


@quick
@given(pair_lists, st.lists(node, unique=True))
def test_a_subgraph_keeps_exactly_the_links_among_its_nodes(pairs, chosen):
    graph, nodes = graph_of(pairs), np.array(chosen, np.int64)
    part = graph.subgraph(nodes)
    for name in ("ids", "texts", "labels", "years"):
        assert list(getattr(part, name)) == [getattr(graph, name)[node] for node in chosen]
    dense = graph.adjacency.toarray()[np.ix_(nodes, nodes)]
    np.testing.assert_array_equal(part.adjacency.toarray(), dense)


@pytest.mark.parametrize("pairs", [[], [(3, 1), (0, 7)]])
@pytest.mark.parametrize("years", [None, np.array([np.nan, *range(SIZE - 1)])])
def test_a_saved_graph_comes_back(tmp_path, pairs, years):
    graph = replace(graph_of(pairs), years=years)
    graph.save(tmp_path)
    loaded = Graph.load(tmp_path)
    assert plain(loaded) == plain(graph)
    assert loaded.edges.shape == (len(pairs), 2)
    np.testing.assert_array_equal(loaded.years, years)


@pytest.mark.parametrize("texts", [[], ["one"], ['", "', "", "é\n\\ 漢", "]}"]])
def test_stored_texts_read_singly_as_they_do_together(tmp_path, monkeypatch, texts):
    monkeypatch.setattr("straynode.files.MAPPED_FROM", 1)
    ids = [f"ü{at}" for at in range(len(texts))]
    Graph(ids, texts, np.zeros(len(ids), int), ["a"], undirected(np.empty(0))).save(tmp_path)
    graph = Graph.load(tmp_path, lazily=True)
    assert [graph.texts[at] for at in range(len(texts))] == texts
    assert (graph.ids, list(graph.texts), Graph.load(tmp_path).texts) == (ids, texts, texts)
