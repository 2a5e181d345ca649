import numpy as np
import pytest
from support.graphs import KNOWN, planted_graph

from straynode.research.controls import draw_control
from straynode.research.protocol import split_nodes

GRAPH, FEATURES = planted_graph()


@pytest.mark.parametrize("count", [5, 1000])
@pytest.mark.parametrize("regime", ["abundant", "rare", "unseen"])
@pytest.mark.parametrize("kind", ["known", "unknown"])
def test_a_controls_texts_are_of_its_kind_and_neither_labelled_nor_scored(kind, regime, count):
    split, truth = split_nodes(GRAPH, KNOWN, regime=regime, exposure_class="economics")
    vectors, lent = draw_control(kind, count, GRAPH, FEATURES, split, truth, seed=0)
    nodes = (vectors @ FEATURES.T).argmax(axis=1)
    names = {GRAPH.classes[label] for label in GRAPH.labels[nodes]}
    assert len(nodes) == count
    assert names <= set(KNOWN) if kind == "known" else names.isdisjoint([*KNOWN, "economics"])
    scored = ~np.isin(truth.test, lent)
    used = np.concatenate([truth.test[scored], split.train, split.validation])
    assert not np.isin(nodes, split.nodes[used]).any()
    assert len(np.unique(truth.labels[scored] < 0)) == 2


def test_rare_unknown_nodes_are_all_kept_for_the_test():
    split, truth = split_nodes(GRAPH, KNOWN, regime="rare")
    assert not len(draw_control("unknown", 5, GRAPH, FEATURES, split, truth, seed=0)[1])
