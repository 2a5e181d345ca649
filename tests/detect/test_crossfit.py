from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.graphs import KNOWN, planted_outliers
from support.own_graph import BLEND, NEAREST_MEAN, partly_labelled

from straynode.detect.algorithm import Algorithm
from straynode.detect.copies import node_keys, text_keys
from straynode.detect.fitting import fit_detector
from straynode.detect.folds import can_calibrate, check_labels, choose_anchors, deal_folds
from straynode.detect.spec import Rate
from straynode.detect.task import Scores
from straynode.errors import InputError
from straynode.project.detector.newcomers import Judge
from straynode.project.detector.review import as_frame
from straynode.project.detector.selfcheck import hide_each_class


class Memoriser(Algorithm):
    """Gives away whatever sets a node apart: its label, its presence at the fit, its edges."""

    def fit(self, task):
        return {"seen": np.array(task.graph.ids)}

    def score(self, state, task):
        graph = task.graph
        score = 8.0 * (graph.labels < 0) + 4 * ~np.isin(graph.ids, state["seen"])
        score += 2 * (graph.degrees == 0) + task.features[:, -1]
        outputs = np.zeros((len(graph), len(graph.classes)))
        return Scores(score, np.zeros(len(graph), int), {"all": score}, outputs)


def findings(algorithm, graph, features):
    return fit_detector(algorithm, algorithm.task(graph, features)).findings


def fitted_early(algorithm, graph, features, old):
    """Fit on the first `old` nodes. Returns what flags the others, given a graph with them."""
    early = graph.subgraph(np.arange(old))
    fitted = fit_detector(algorithm, algorithm.task(early, features[:old]))

    def flags(late):
        links = late.adjacency[old:].tocoo()
        new = fitted.copies.arrivals(late.texts[old:], features[old:], links.row, links.col)
        blank = np.zeros(len(late) - old, bool)
        judge = Judge(algorithm, early, features[:old], fitted)
        return judge.flags(late.ids[old:], new, blank, Rate(), [])

    return flags


def keys_for(labels):
    return text_keys([f"text {node}" for node in range(len(labels))])


def fold_of(folds):
    return {node: index for index, fold in enumerate(folds) for node in fold.held.tolist()}


def without_new_edges(graph, old):
    return replace(graph, edges=graph.edges[(graph.edges < old).all(axis=1)])


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(1, 25), min_size=2, max_size=6), st.integers(0, 9), st.integers(0, 99))
def test_each_label_is_held_out_once_unless_it_is_an_anchor_or_its_class_has_no_other(
    sizes, limit, seed
):
    labels = np.append(np.repeat(np.arange(len(sizes)), sizes), [-1] * 5)
    anchors = choose_anchors(labels, limit, seed)
    folds = deal_folds(labels, keys_for(labels), seed, fixed=anchors)
    labelled = np.flatnonzero(labels >= 0).tolist()
    spare = [node for node in labelled if sizes[labels[node]] > 1 and node not in anchors]
    assert sorted(node for fold in folds for node in fold.held) == spare
    for fold in folds:
        assert sorted(np.concatenate([fold.held, fold.train, fold.validation])) == labelled
        assert set(labels[fold.train]) == set(range(len(sizes)))


@pytest.mark.parametrize("seed", range(5))
def test_one_more_label_moves_no_other_label_to_another_fold(seed):
    graph, _, truth = partly_labelled(seed=seed)
    keys, labels = node_keys(graph), graph.labels.copy()
    before = fold_of(deal_folds(labels, keys, seed))
    for node in np.flatnonzero((labels < 0) & np.isin(truth, KNOWN))[:20]:
        labels[node] = KNOWN.index(truth[node])
        after = fold_of(deal_folds(labels, keys, seed))
        assert after == before | {node: after[node]}
        before = after
    assert after != fold_of(deal_folds(labels, keys, seed + 1))


def test_two_nodes_with_one_text_change_no_other_nodes_key():
    graph = partly_labelled()[0]
    keys = node_keys(replace(graph, texts=[graph.texts[1], *graph.texts[1:]]))
    assert keys[0] != keys[1]
    assert (keys[2:] == node_keys(graph)[2:]).all()


def test_audited_nodes_are_held_out_however_few_folds_there_are():
    labels = np.append(np.arange(6_000) % 4, np.full(40_000, -1))
    folds = deal_folds(labels, keys_for(labels), 0, first=np.arange(50))
    assert set(range(50)) <= set(fold_of(folds))


@pytest.mark.parametrize(("labelled", "folds"), [(300, 3), (1500, 2), (6000, 1)])
def test_a_large_graph_gets_only_the_folds_that_it_needs(labelled, folds):
    labels = np.append(np.arange(labelled) % 4, np.full(40_000, -1))
    assert len(deal_folds(labels, keys_for(labels), 0)) == folds


def test_too_few_labels_says_how_many_are_needed():
    labels = np.arange(19) % 2
    check_labels(labels, Rate())
    with pytest.raises(InputError, match=r"1% needs at least 99 .* are 19: label 80 more"):
        check_labels(labels, Rate(false_alarm_rate=0.01))
    with pytest.raises(InputError, match="at least 24 "):
        check_labels(labels, Rate(), anchor_limit=48)
    with pytest.raises(InputError, match="at least 2 classes"):
        check_labels(np.append(np.zeros(30, int), 1), Rate(), anchor_limit=6)


@pytest.mark.parametrize(
    ("sizes", "enough"),
    [([10, 9], True), ([9, 9], False), ([9, 9, 1], False), ([30, 1], False), ([], False)],
)
def test_the_default_rate_takes_any_labels_but_only_some_can_calibrate(sizes, enough):
    labels = np.append(np.repeat(np.arange(len(sizes)), sizes), -1)
    check_labels(labels, Rate())
    assert can_calibrate(labels) == enough


def test_held_out_nodes_cannot_be_told_from_the_nodes_that_they_calibrate():
    graph, features, _ = partly_labelled(300, share=0.6)
    algorithm, old = Memoriser("", ""), 1000
    own, judge = findings(algorithm, graph, features), fitted_early(algorithm, graph, features, old)
    linked, alone = judge(graph), judge(without_new_edges(graph, old))
    for verdicts in (own, linked, alone):
        assert verdicts["p_value"].mean() == pytest.approx(0.5, abs=0.06)
        assert 0.02 < (verdicts["p_value"] <= 0.05).mean() < 0.08


def test_blend_holds_the_rate_and_finds_the_planted_classes():
    alarms, found = [], []
    for seed in range(3):
        graph, features, truth = partly_labelled(100, seed=seed)
        verdicts = findings(BLEND, graph, features)
        flagged, truth = verdicts["p_value"] <= 0.05, truth[verdicts["node"]]
        known = np.isin(truth, KNOWN)
        alarms.append(flagged[known].mean())
        found.append(flagged[~known].mean())
        assert (np.array(KNOWN)[verdicts["predicted"]] == truth)[known].mean() > 0.9
    assert 0.01 < np.mean(alarms) < 0.08
    assert np.mean(found) > 0.85


def test_nodes_linked_only_to_each_other_are_judged_by_their_text():
    graph, features, _ = partly_labelled()
    algorithm, old = Memoriser("", ""), 250
    judge, bare = fitted_early(algorithm, graph, features, old), without_new_edges(graph, old)
    island = replace(bare, edges=np.vstack([bare.edges, [[old, old + 1]]]))
    assert as_frame(judge(bare)).equals(as_frame(judge(island)))


def test_a_class_with_one_label_is_predicted():
    graph, features, truth = partly_labelled()
    labels = graph.labels.copy()
    labels[np.flatnonzero(labels == 0)[1:]] = -1
    verdicts = findings(NEAREST_MEAN, replace(graph, labels=labels), features)
    truth = truth[verdicts["node"]]
    assert (np.array(KNOWN)[verdicts["predicted"]] == truth)[np.isin(truth, KNOWN)].mean() > 0.85
    assert set(verdicts["signal"][~np.isin(truth, KNOWN)]) == {"distance"}


def test_outliers_keep_their_neighbours_when_held_out_nodes_leave():
    graph, features, _ = partly_labelled()
    outliers = planted_outliers(graph, linked=True)
    fold = deal_folds(graph.labels, node_keys(graph), 0)[0]
    kept = np.delete(np.arange(len(graph)), fold.held)
    task = fold.task(NEAREST_MEAN.task(graph, features, outliers), kept)

    def named(edges, ids):
        return {tuple(pair) for pair in np.array([*ids, *map(str, range(20))])[edges]}

    gone = {graph.ids[node] for node in fold.held}
    expected = {pair for pair in named(outliers.edges, graph.ids) if not gone & set(pair)}
    assert named(task.outliers.edges, task.graph.ids) == expected


@pytest.mark.parametrize("per_class", [100, 5000])
def test_the_self_check_tells_a_distinct_class_from_two_that_overlap(per_class):
    graph, features, truth = partly_labelled(per_class)
    labels = graph.labels.copy()
    labels[np.flatnonzero(labels == 1)[::2]] = 3
    graph = replace(graph, labels=labels, classes=[*KNOWN, "twin"])
    trials = hide_each_class(NEAREST_MEAN, NEAREST_MEAN.task(graph, features))
    auroc = {trial.hidden: trial.auroc for trial in trials}
    assert min(auroc["astronomy"], auroc["chess"]) > 95
    assert 30 < auroc["twin"] < 70
    assert trials[0].found(Rate()) > 0.8
    assert trials[0].found(Rate(false_alarm_rate=1e-4)) is None
    assert trials[0].nodes == min(len(truth), 15_000)


def test_the_self_check_needs_three_classes():
    graph, features, _ = partly_labelled()
    two = replace(graph, labels=np.where(graph.labels == 2, -1, graph.labels))
    assert hide_each_class(NEAREST_MEAN, NEAREST_MEAN.task(two, features)) == []
