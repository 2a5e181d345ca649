from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.graphs import planted_graph

from straynode.graph.model import UNLABELLED
from straynode.graph.tables import read_graph
from straynode.research.shifts import ImpossibleShift, domain_values, sample_graph, split_shift

DATA = Path(__file__).parents[3] / "shared" / "data"
GRAPH = planted_graph(per_class=100, classes=4)[0]
SHIFTS = [f"{kind}-{by}" for kind in ("concept", "covariate") for by in ("degree", "word", "time")]


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.sampled_from(SHIFTS), st.integers(0, 99))
def test_the_parts_share_out_the_nodes_that_have_a_label_and_a_value(shift, seed):
    unlabelled, undated = np.random.default_rng(seed).random((2, len(GRAPH))) < 0.1
    labels, years = np.where(unlabelled, UNLABELLED, GRAPH.labels), GRAPH.years.copy()
    years[undated] = np.nan
    split, summary = split_shift(replace(GRAPH, labels=labels, years=years), shift, seed)
    left_out = unlabelled | (undated & shift.endswith("time"))
    assert sorted(np.concatenate(list(vars(split).values()))) == np.flatnonzero(~left_out).tolist()
    assert summary["left_out"] == left_out.sum()
    assert len(split.validation) == len(split.id_test) > 0


def test_a_covariate_cut_moves_forward_to_the_next_value():
    years = np.repeat([2000.0, 2001, 2002, 2003, 2004], [120, 100, 40, 80, 60])
    split, summary = split_shift(replace(GRAPH, years=years), "covariate-time", 0)
    assert set(years[split.train]) == {2000, 2001}
    assert set(years[split.ood_validation]) == {2002, 2003}
    assert (summary["train"], summary["id_test"], summary["ood_test"]) == (140, 40, 60)


def test_a_concept_shift_reverses_the_tie_between_class_and_domain():
    split, summary = split_shift(GRAPH, "concept-time", 0)
    tie = [
        np.corrcoef(GRAPH.years[n], GRAPH.labels[n])[0, 1] for n in (split.train, split.ood_test)
    ]
    assert tie[0] < -0.3 < 0.3 < tie[1]
    assert summary["train_aligned"] > 75 > 25 > summary["test_aligned"]


def test_words_are_counted_once_whatever_their_case():
    assert domain_values(replace(GRAPH, texts=["A b, a-B c", ""]), "word").tolist() == [3, 0]


@pytest.mark.parametrize("shift", ["concept-time", "covariate-time"])
@pytest.mark.parametrize("years", [None, np.full(len(GRAPH), 2020.0)])
def test_a_domain_with_no_variety_has_no_split(shift, years):
    with pytest.raises(ImpossibleShift):
        split_shift(replace(GRAPH, years=years), shift, 0)


def test_a_sample_keeps_more_links_than_random_nodes_do():
    sample = sample_graph(GRAPH, 50)
    assert len(sample) == 50
    assert len(sample.edges) > 2 * len(GRAPH.subgraph(np.arange(50)).edges)


@pytest.mark.skipif(not DATA.exists(), reason="needs the Cora and CiteSeer tables")
def test_the_citation_graphs_split_as_published():
    cora, citeseer = (
        read_graph(DATA / name / "nodes.csv", DATA / name / "edges.csv")[0]
        for name in ("cora", "citeseer")
    )
    sizes = {
        shift: len(split_shift(cora, shift, 0)[0].ood_test) for shift in SHIFTS[:2] + SHIFTS[3:5]
    }
    assert list(sizes.values()) == [
        pytest.approx(840, abs=45),
        pytest.approx(833, abs=45),
        485,
        515,
    ]
    with pytest.raises(ImpossibleShift):
        split_shift(citeseer, "covariate-degree", 0)
