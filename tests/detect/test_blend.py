from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.graphs import detection_case, planted_graph, planted_outliers

from straynode.detect import ridge
from straynode.detect.blend.detector import PARTS
from straynode.detect.blend.model import WEIGHTS
from straynode.detect.methods import blend
from straynode.detect.task import Outliers, Task
from straynode.encode import rows, similar
from straynode.encode.cosine import unit
from straynode.errors import InputError
from straynode.graph.model import Graph, undirected
from straynode.research.metrics import auroc
from straynode.research.protocol import split_nodes


def run(case, **settings):
    return blend.score(blend.fit(case.task, **settings), case.late)


def quality(case, **settings):
    return auroc(run(case, **settings).score[case.truth.test], case.truth.labels < 0)


def blurred(seed=0, **options):
    """A planted graph with no words and features so noisy that text alone makes mistakes."""
    graph, features = planted_graph(seed=seed, **options)
    features += np.random.default_rng(seed).normal(scale=0.25, size=features.shape)
    return replace(graph, texts=[""] * len(graph)), unit(features)


@cache
def both_labellings():
    """Cases with the longest texts labelled and with random ones, and their scores."""
    graph, features = planted_graph(per_class=200)
    cases = [
        detection_case(graph, features, regime="rare", outliers="optional", labelling=labelling)
        for labelling in ("long", "random")
    ]
    return [(case, run(case).score) for case in cases]


def with_outliers(case, outliers):
    return replace(case, task=replace(case.task, outliers=outliers))


@pytest.mark.parametrize("regime", ["abundant", "rare", "unseen"])
def test_finds_planted_classes_and_the_signals_add_up(regime):
    case = detection_case(regime=regime, outliers="optional")
    scores = run(case)
    assert quality(case) > 98
    assert list(scores.signals) == [name for name in WEIGHTS if name in scores.signals]
    assert {"misfit", "label_gap", "outlier_match"} <= set(scores.signals)
    assert_allclose(sum(scores.signals.values()), scores.score, atol=1e-5)


def test_links_within_classes_help():
    case = detection_case(*blurred())
    assert quality(case) > quality(case, without="links") + 5


def test_random_links_are_ignored():
    case = detection_case(*blurred(homophily=0))
    assert quality(case) == pytest.approx(quality(case, without="links"), abs=0.5)
    assert quality(case) > quality(case, without="link_trust") + 2


def test_words_help_where_the_embedding_is_poor():
    case = detection_case(planted_graph(degree=0)[0], blurred(degree=0)[1])
    assert quality(case) > quality(case, without="words") + 5


def test_isolated_nodes_of_known_classes_do_not_stand_out():
    graph, features = planted_graph(per_class=150)
    linked = np.arange(len(graph)) % 3 > 0
    graph = replace(graph, edges=graph.edges[linked[graph.edges].all(axis=1)])
    case = detection_case(graph, features)
    known = case.truth.test[case.truth.labels >= 0]
    assert auroc(run(case).score[known], case.late.graph.degrees[known] == 0) < 55


def test_a_quota_of_labels_does_not_make_the_largest_class_look_new():
    graph, features = planted_graph(per_class=400, classes=4)
    nodes = np.flatnonzero((graph.labels == 0) | (np.arange(len(graph)) % 10 == 0))
    graph = graph.subgraph(nodes)
    split, truth = split_nodes(graph, graph.classes[:3], labels_per_class=10)
    task = Task(split.visible(graph), features[nodes][split.nodes], split.train, split.validation)
    assert auroc(blend.score(blend.fit(task), task).score[truth.test], truth.labels < 0) > 95


def test_outliers_raise_the_scores_of_their_own_topic():
    graph, features = planted_graph(classes=6)
    case = detection_case(graph, features)
    match = run(with_outliers(case, planted_outliers(graph))).signals["outlier_match"]
    farming = graph.labels[case.split.nodes] == graph.classes.index("farming")
    assert auroc(match, farming) > 99
    assert match[farming].mean() > 0.5


def test_outliers_without_categories_are_told_apart_by_their_topics():
    graph, features = planted_graph(classes=6)
    case, given = detection_case(graph, features), planted_outliers(graph)
    noise = unit(np.random.default_rng(0).standard_normal((40, features.shape[1]), np.float32))
    texts = [*given.texts, *[""] * len(noise)]
    mixed = Outliers(texts, [""] * len(texts), np.vstack([given.features, noise]))
    match = run(with_outliers(case, mixed)).signals["outlier_match"]
    assert auroc(match, graph.labels[case.split.nodes] == graph.classes.index("farming")) > 99


def test_outliers_that_are_of_known_classes_count_for_little():
    """Among so few labels, they look strange by chance now and then."""
    matches = []
    for seed in range(6):
        case = detection_case(seed=seed)
        graph, features = planted_graph(seed=seed + 1, classes=3, per_class=20)
        categories = [graph.classes[label] for label in graph.labels]
        misled = with_outliers(case, Outliers(graph.texts, categories, features))
        matches.append(run(misled).signals["outlier_match"].max())
        assert quality(misled) > quality(case) - 0.5
    assert np.mean(matches) < 0.2


def test_known_texts_count_for_nothing_where_labels_cover_only_a_corner():
    graph, features = planted_graph(per_class=200)
    case = detection_case(graph, features, regime="rare", labelling="easy")
    other, vectors = planted_graph(seed=1, classes=3, per_class=20)
    given = Outliers(other.texts, [other.classes[label] for label in other.labels], vectors)
    assert run(with_outliers(case, given)).signals["outlier_match"].max() < 0.05


def test_bounded_samples_lose_little(monkeypatch):
    monkeypatch.setattr(rows, "LARGE", 10)
    monkeypatch.setattr(ridge, "LANDMARKS", 20)
    monkeypatch.setattr(similar, "CANDIDATES", 100)
    monkeypatch.setattr(ridge, "MOST_EXAMPLES", 40)
    assert quality(detection_case(regime="unseen", seed=3)) > 95


@pytest.mark.parametrize("part", [part for part in PARTS if part not in ("link_trust", "company")])
def test_each_part_can_be_left_out(part):
    """Some parts count only where labels are random, and some only where they are not."""
    assert any(
        not np.allclose(run(case, without=part).score, usual) for case, usual in both_labellings()
    )
    assert part not in run(both_labellings()[0][0], without=part).signals


def test_a_new_node_among_strange_fitted_ones_is_in_strange_company():
    case, (graph, features) = detection_case(), planted_graph(seed=1)
    old = case.task.graph
    labels = np.append(old.labels, np.full(len(graph), -1))
    ids = old.ids + [f"new {id_}" for id_ in graph.ids]
    larger = Graph(ids, old.texts + graph.texts, labels, old.classes, old.edges)
    late = replace(case.task, graph=larger, features=np.vstack([case.task.features, features]))
    company = run(replace(case, late=late)).signals["company"]
    assert not company[: len(old)].any()
    assert auroc(company[len(old) :], graph.labels >= 3) > 90
    assert "company" not in run(replace(case, late=late), without="company").signals


def test_an_unknown_part_is_refused():
    with pytest.raises(InputError, match="no part 'degree'"):
        blend.fit(detection_case().task, without="degree")


@pytest.mark.parametrize(
    "texts",
    [
        [""] * 6,
        ["same"] * 6,
        ["猫", "猫が好き", "犬", "犬の散歩", "子猫", "天気"],
        ["chat noir", "chat gris", "chien", "chien brun", "chat", "météo"],
    ],
)
@pytest.mark.parametrize("edges", [[], [[0, 1], [2, 3], [0, 4]]])
def test_a_tiny_graph_with_poor_texts(texts, edges):
    labels = np.array([0, 0, 1, 1, -1, -1])
    graph = Graph(list("abcdef"), texts, labels, ["cat", "dog"], undirected(edges))
    # Each node has an axis of its own too, or those with equal texts would be copies.
    features = unit(np.hstack([np.eye(3)[[0, 0, 1, 1, 0, 2]], 0.4 * np.eye(6)], dtype=np.float32))
    outliers = Outliers(["rain"], [""], features[5:])
    for given in (None, outliers):
        task = Task(graph, features, np.array([0, 2]), np.array([1, 3]), outliers=given)
        scores = blend.score(blend.fit(task), task)
        assert np.isfinite(scores.score).all()
        assert scores.signals["misfit"][5] > scores.signals["misfit"][4]
        assert_array_equal(scores.predicted[:5], [0, 0, 1, 1, 0])


def test_identical_nodes_get_finite_scores():
    labels = np.array([0, 0, 1, 1, -1])
    graph = Graph(list("abcde"), [""] * 5, labels, ["a", "b"], undirected([[0, 4]]))
    task = Task(graph, np.full((5, 4), 0.5, np.float32), np.array([0, 2]), np.array([1, 3]))
    assert np.isfinite(blend.score(blend.fit(task), task).score).all()


def test_late_nodes_of_a_fully_labelled_graph():
    graph, features = planted_graph()
    known = np.flatnonzero(graph.labels < 3)
    order = np.concatenate([known, np.flatnonzero(graph.labels >= 3)])
    whole, present = graph.subgraph(order), np.arange(len(known) - 30)
    labels = np.where(np.arange(len(whole)) < len(present), whole.labels, -1)
    visible = replace(whole, labels=labels, classes=graph.classes[:3])
    late = Task(visible, features[order], present[::2], present[1::2])
    early = replace(late, graph=visible.subgraph(present), features=late.features[present])
    score = blend.score(blend.fit(early), late).score
    assert auroc(score[len(present) :], whole.labels[len(present) :] >= 3) > 98
