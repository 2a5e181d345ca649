from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.graphs import KNOWN, planted_outliers
from support.own_graph import BLEND, NEAREST_MEAN, partly_labelled

from straynode.detect.crossfit import Recipe, fit_for_new_nodes, judge_new, judge_unlabelled
from straynode.detect.folds import check_labels, choose_anchors, deal_folds
from straynode.detect.selfcheck import hide_each_class
from straynode.detect.spec import Rate
from straynode.detect.task import Scores
from straynode.errors import InputError


class Memoriser(Recipe):
    """Gives away whatever sets a node apart: its label, its presence at the fit, its edges."""

    def fit(self, task):
        return {"seen": np.array(task.graph.ids)}

    def score(self, state, task):
        graph = task.graph
        score = 8.0 * (graph.labels < 0) + 4 * ~np.isin(graph.ids, state["seen"])
        score += 2 * (graph.degrees == 0) + task.features[:, -1]
        return Scores(score, np.zeros(len(graph), int), {"all": score})


def arrival(graph, features, old, recipe):
    """Fit on the first `old` nodes. Returns the models, and the graph once the rest have come."""
    graph = replace(graph, labels=np.where(np.arange(len(graph)) < old, graph.labels, -1))
    whole = recipe.task(graph.subgraph(np.arange(old)), features[:old])
    return fit_for_new_nodes(recipe, whole, deal_folds(whole.graph.labels, 0)), graph


def without_new_edges(graph, old):
    return replace(graph, edges=graph.edges[(graph.edges < old).all(axis=1)])


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.integers(1, 25), min_size=2, max_size=6), st.integers(0, 9), st.integers(0, 99))
def test_each_label_is_held_out_once_unless_it_is_an_anchor(sizes, limit, seed):
    labels = np.append(np.repeat(np.arange(len(sizes)), sizes), [-1] * 5)
    anchors = choose_anchors(labels, limit, seed)
    folds = deal_folds(labels, seed, anchors=anchors)
    labelled = np.flatnonzero(labels >= 0).tolist()
    assert sorted(np.concatenate([anchors, *(fold.held for fold in folds)])) == labelled
    for fold in folds:
        assert sorted(np.concatenate([fold.held, fold.train, fold.validation])) == labelled
        assert set(labels[fold.train]) >= {index for index, size in enumerate(sizes) if size > 1}


@pytest.mark.parametrize(("labelled", "folds"), [(300, 3), (1500, 2), (6000, 1)])
def test_a_large_graph_gets_only_the_folds_that_it_needs(labelled, folds):
    labels = np.append(np.arange(labelled) % 4, np.full(40_000, -1))
    assert len(deal_folds(labels, 0)) == folds


def test_too_few_labels_says_how_many_are_needed():
    labels = np.arange(19) % 2
    check_labels(labels, Rate())
    with pytest.raises(InputError, match=r"1% needs at least 99 .* are 19: label 80 more"):
        check_labels(labels, Rate(false_alarm_rate=0.01))
    with pytest.raises(InputError, match="at least 24 "):
        check_labels(labels, Rate(), anchor_limit=48)
    with pytest.raises(InputError, match="at least 2 classes"):
        check_labels(np.append(np.zeros(30, int), 1), Rate())


def test_held_out_nodes_cannot_be_told_from_the_nodes_that_they_calibrate():
    graph, features, _ = partly_labelled(300, share=0.6)
    recipe, old = Memoriser("", ""), 1000
    own = judge_unlabelled(recipe, recipe.task(graph, features), deal_folds(graph.labels, 0))
    models, late = arrival(graph, features, old, recipe)
    linked = judge_new(recipe, models, recipe.task(late, features), old)
    alone = judge_new(recipe, models, recipe.task(without_new_edges(late, old), features), old)
    for verdicts in (own, linked, alone):
        assert verdicts["p_value"].mean() == pytest.approx(0.5, abs=0.06)
        assert 0.02 < (verdicts["p_value"] <= 0.05).mean() < 0.08


def test_blend_holds_the_rate_and_finds_the_planted_classes():
    alarms, found = [], []
    for seed in range(3):
        graph, features, truth = partly_labelled(100, seed=seed)
        verdicts = judge_unlabelled(BLEND, BLEND.task(graph, features), deal_folds(graph.labels, 0))
        flagged, truth = verdicts["p_value"] <= 0.05, truth[verdicts["node"]]
        known = np.isin(truth, KNOWN)
        alarms.append(flagged[known].mean())
        found.append(flagged[~known].mean())
        assert (np.array(KNOWN)[verdicts["predicted"]] == truth)[known].mean() > 0.9
    assert 0.01 < np.mean(alarms) < 0.08
    assert np.mean(found) > 0.85


def test_nodes_linked_only_to_each_other_are_judged_by_their_text():
    graph, features, _ = partly_labelled()
    recipe, old = Memoriser("", ""), 250
    models, late = arrival(graph, features, old, recipe)
    bare = without_new_edges(late, old)
    island = replace(bare, edges=np.vstack([bare.edges, [[old, old + 1]]]))
    first, second = (
        judge_new(recipe, models, recipe.task(g, features), old) for g in (bare, island)
    )
    assert first.equals(second)


def test_a_class_with_one_label_keeps_its_name_in_the_folds_that_have_it():
    graph, features, truth = partly_labelled()
    labels = graph.labels.copy()
    labels[np.flatnonzero(labels == 0)[1:]] = -1
    whole = NEAREST_MEAN.task(replace(graph, labels=labels), features)
    verdicts = judge_unlabelled(NEAREST_MEAN, whole, deal_folds(labels, 0))
    truth = truth[verdicts["node"]]
    assert (np.array(KNOWN)[verdicts["predicted"]] == truth)[np.isin(truth, KNOWN)].mean() > 0.85
    assert set(verdicts["signal"][~np.isin(truth, KNOWN)]) == {"distance"}


def test_outliers_keep_their_neighbours_when_held_out_nodes_leave():
    graph, features, _ = partly_labelled()
    outliers = planted_outliers(graph, linked=True)
    fold = deal_folds(graph.labels, 0)[0]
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
