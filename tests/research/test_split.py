from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.graphs import planted_graph

from straynode.errors import InputError
from straynode.graph.split import Split
from straynode.research.protocol import split_nodes

GRAPH, _ = planted_graph(per_class=100, classes=5)
KNOWN = ["chess", "astronomy"]
REGIMES = ["abundant", "rare", "unseen"]


def names(graph, nodes):
    return [graph.classes[label] for label in graph.labels[nodes]]


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.integers(0, 1000), st.sampled_from(REGIMES), st.sampled_from([None, "diving"]))
def test_a_split_shows_only_what_a_method_may_know(seed, regime, exposure):
    unlabelled = np.random.default_rng(seed).random(len(GRAPH)) < 0.1
    graph = replace(GRAPH, labels=np.where(unlabelled, -1, GRAPH.labels))
    split, truth = split_nodes(graph, KNOWN, regime=regime, seed=seed, exposure_class=exposure)
    labelled = np.concatenate([split.train, split.validation])
    roles = np.concatenate([labelled, split.exposure, truth.test])
    assert len(set(roles)) == len(roles)
    assert len(set(split.nodes)) == len(split.nodes)
    assert not unlabelled[split.nodes[roles]].any()
    assert set(np.flatnonzero(unlabelled)) <= set(split.nodes[: split.present])

    visible = split.visible(graph, late=True)
    assert visible.classes == KNOWN
    assert set(np.flatnonzero(visible.labels >= 0)) == set(labelled)
    assert names(visible, labelled) == names(graph, split.nodes[labelled])
    assert truth.labels.tolist() == [
        KNOWN.index(name) if name in KNOWN else -1 for name in names(graph, split.nodes[truth.test])
    ]
    assert set(names(graph, split.nodes[split.exposure])) == {exposure} - {None}
    assert exposure not in names(graph, split.nodes[truth.test])
    assert max(*labelled, *split.exposure) < split.present == len(split.visible(graph))
    assert set(truth.test >= split.present) == {regime == "unseen"}


@pytest.mark.parametrize(
    ("regime", "present", "known_tests", "unknown_tests"),
    [("abundant", 500, 160, 300), ("rare", 210, 160, 10), ("unseen", 120, 80, 300)],
)
def test_sizes(regime, present, known_tests, unknown_tests):
    split, truth = split_nodes(GRAPH, KNOWN, regime=regime)
    assert (len(split.train), len(split.validation), split.present) == (20, 20, present)
    assert ((truth.labels >= 0).sum(), (truth.labels < 0).sum()) == (known_tests, unknown_tests)


def test_the_seed_alone_picks_the_labelled_nodes():
    def training(**settings):
        split, _ = split_nodes(GRAPH, KNOWN, **settings)
        return tuple(split.nodes[split.train])

    assert len({training(regime=regime, seed=7) for regime in REGIMES}) == 1
    assert training(seed=7) != training(seed=8)


@pytest.mark.parametrize("seed", range(5, 10))
def test_rare_nodes_keep_links_to_each_other(seed):
    split, truth = split_nodes(GRAPH, KNOWN, regime="rare", seed=seed)
    rare = GRAPH.subgraph(split.nodes[truth.test[truth.labels < 0]])
    assert (rare.degrees > 0).mean() >= 0.8


def test_labels_per_class():
    split, _ = split_nodes(GRAPH, KNOWN, labels_per_class=5)
    assert np.bincount(split.labels[split.train]).tolist() == [3, 3]
    assert np.bincount(split.labels[split.validation]).tolist() == [2, 2]
    with pytest.raises(InputError, match="'chess' has 100 nodes: too few"):
        split_nodes(GRAPH, KNOWN, labels_per_class=100)


def test_a_saved_split_comes_back(tmp_path):
    split, _ = split_nodes(GRAPH, KNOWN, regime="unseen")
    split.save(tmp_path)
    np.testing.assert_equal(vars(Split.load(tmp_path)), vars(split))
