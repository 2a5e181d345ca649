from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from support.graphs import planted_graph

from straynode.errors import InputError
from straynode.graph.model import Graph, undirected
from straynode.research.labellings import LABELLINGS
from straynode.research.protocol import RARE_CLASS_SIZES, split_nodes

GRAPH, _ = planted_graph(per_class=100, classes=6)
TABLE = replace(GRAPH, edges=GRAPH.edges[:0], years=None)
KNOWN = GRAPH.classes[:4]


def labelled(name, graph=GRAPH, seed=0, **settings):
    split, _ = split_nodes(graph, KNOWN, labelling=name, seed=seed, **settings)
    return np.sort(split.nodes[split.labels >= 0])


def sizes(nodes):
    return np.bincount(GRAPH.labels[nodes]).tolist()


@pytest.mark.parametrize("regime", ["abundant", "rare", "unseen"])
@pytest.mark.parametrize("name", [*LABELLINGS, "past", "past-600"])
def test_labels_are_true_seeded_and_never_tested(name, regime):
    split, truth = split_nodes(GRAPH, KNOWN, labelling=name, regime=regime, seed=3)
    shown = np.flatnonzero(split.labels >= 0)
    assert (split.labels[shown] == GRAPH.labels[split.nodes[shown]]).all()
    assert sorted([*split.train, *split.validation]) == shown.tolist()
    assert not np.isin(truth.test, shown).any()
    assert set(truth.labels) == {-1, 0, 1, 2, 3}
    assert split.nodes[shown].tolist() == labelled(name, seed=3).tolist()


@pytest.mark.parametrize("name", ["random", "first", "snowball", "easy"])
def test_a_fifth_of_each_class(name):
    assert sizes(labelled(name)) == [20] * 4


def test_a_quota_is_smaller_in_a_table_and_ignores_the_share():
    assert sizes(labelled("quota", labelled_share=0.5)) == [20] * 4
    assert sizes(labelled("quota", TABLE)) == [10] * 4
    assert sizes(labelled("quota", labels_per_class=3)) == [3] * 4


def test_a_mix_labels_every_other_class_ten_times_as_much():
    assert sorted(sizes(labelled("mix"))) == [4, 4, 40, 40]


@pytest.mark.parametrize(
    ("name", "values"),
    [("long", np.array(list(map(len, GRAPH.texts)))), ("popular", GRAPH.degrees)],
)
def test_the_highest_fifth_whatever_the_class(name, values):
    nodes = labelled(name)
    passed_over = np.setdiff1d(np.flatnonzero(GRAPH.labels < 4), nodes)
    assert np.sort(values[nodes])[-80] >= values[passed_over].max()
    assert len(nodes) <= 80 + 2 * sizes(nodes).count(2)


def test_a_class_of_short_texts_keeps_two_labels():
    texts = [text if label else "a" for text, label in zip(GRAPH.texts, GRAPH.labels, strict=True)]
    assert sizes(labelled("long", replace(GRAPH, texts=texts)))[0] == 2


def test_first_follows_the_file():
    firsts = [np.flatnonzero(GRAPH.labels == index)[:20] for index in range(4)]
    assert labelled("first").tolist() == sorted(np.concatenate(firsts))


def test_a_snowball_is_connected():
    def parts(name):
        return connected_components(GRAPH.subgraph(labelled(name)).adjacency)[0]

    assert parts("snowball") <= 5 < 20 < parts("random")


def test_easy_labels_come_from_the_typical_half():
    texts = [f"odd{node}" if node % 2 else f"usual{node // 20}" for node in range(80)]
    graph = Graph(texts, texts, np.arange(80) // 20, KNOWN, undirected([]))
    classes = np.split(np.arange(80), 4)
    chosen = np.concatenate(LABELLINGS["easy"](graph, classes, 0.4, np.random.default_rng(0)))
    assert len(chosen) == 32
    assert not (chosen % 2).any()


def test_the_past_is_labelled_and_only_the_present_is_tested():
    split, truth = split_nodes(GRAPH, KNOWN, labelling="past", regime="rare", present_from=2008)
    years, is_known = GRAPH.years[split.nodes], GRAPH.labels[split.nodes] < 4
    assert ((split.labels >= 0) == (years < 2008)).all()
    assert is_known.sum() == 400
    assert years[truth.test].min() == 2008
    assert (truth.labels < 0).sum() == round(0.05 * (truth.labels >= 0).sum())


def test_past_600_leaves_the_other_old_nodes_out():
    graph, _ = planted_graph(per_class=400)
    split, _ = split_nodes(graph, KNOWN, labelling="past-600", present_from=2012)
    assert (graph.years[split.nodes] < 2012).sum() == (split.labels >= 0).sum() == 600


def test_the_past_needs_dates_on_both_sides():
    with pytest.raises(InputError, match="need a `time` or `year` column"):
        labelled("past", TABLE)
    with pytest.raises(InputError, match="no past, or no present"):
        labelled("past", present_from=1990)


def test_a_table_gets_half_its_classes_by_seed_and_a_few_rows_of_the_others():
    draws = [split_nodes(TABLE, [], regime="rare", seed=seed, most_known=120) for seed in range(4)]
    assert len({frozenset(split.classes) for split, _ in draws}) > 1
    for split, truth in draws:
        assert len(split.classes) == 3
        new = TABLE.labels[split.nodes[truth.test[truth.labels < 0]]]
        assert sorted(np.unique(new, return_counts=True)[1]) == sorted(RARE_CLASS_SIZES[:3])
        assert len(split.nodes) - len(new) == 120
