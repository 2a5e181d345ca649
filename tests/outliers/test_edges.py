import numpy as np
import pytest
import torch

from straynode.graph.model import Graph, undirected
from straynode.outliers import candidates
from straynode.outliers.candidates import candidate_pairs, distant_pairs
from straynode.outliers.completion import all_ratings, complete_edges
from straynode.outliers.distillation import score_candidates
from straynode.outliers.model import Outlier
from straynode.outliers.predictor import EdgePredictor

SQUARE = Graph(
    list("abcd"),
    list("abcd"),
    np.zeros(4, int),
    ["x"],
    undirected([(0, 1), (1, 2), (2, 3), (3, 0)]),
)
OUTLIERS = [Outlier("c", "first", 0, [0, 1], [3, 2]), Outlier("c", "second", 2, [2], [1])]
RATINGS = all_ratings(OUTLIERS, np.array([[1, 0, 2]]), 4)


def test_the_llms_links_are_kept_and_proposals_fill_up_to_the_typical_degree():
    assert RATINGS.tolist() == [[4, 0, 3], [4, 1, 2], [5, 2, 1], [5, 4, 2]]
    proposed = np.array([[4, 3], [4, 2], [5, 1]])
    edges, report = complete_edges(SQUARE, OUTLIERS, RATINGS, proposed, eta=3)
    assert edges.tolist() == [[0, 4], [1, 5], [3, 4]]
    assert report == {"llm_links": 1, "added_links": 2, "degree_cap": 2, "notes": []}


def test_with_no_strength_at_eta_outliers_are_linked_to_their_anchors_and_it_says_so():
    edges, report = complete_edges(SQUARE, OUTLIERS, RATINGS, np.empty((0, 2), int), eta=4)
    assert edges.tolist() == [[0, 4], [2, 5]]
    assert "anchor" in report["notes"][-1]


def test_the_predictor_equals_an_mlp_on_concatenated_vectors():
    torch.manual_seed(0)
    model, vectors, pairs = EdgePredictor(6), torch.randn(9, 6), torch.randint(9, (5000, 2))
    pairs[:, 0].clamp_(min=4)
    weight = torch.cat([model.first_end.weight, model.second_end.weight], dim=1)
    hidden = (vectors[pairs].flatten(1) @ weight.T + model.first_end.bias).relu()
    assert torch.allclose(model(vectors, pairs), model.output(hidden)[:, 0], atol=1e-5)
    scored = model.probabilities(vectors.numpy(), pairs.numpy())
    assert scored == pytest.approx(model(vectors, pairs).sigmoid().detach().numpy(), abs=0.005)


def test_the_predictors_learn_the_llms_rule_for_both_kinds_of_pair():
    rng = np.random.default_rng(0)
    real, topic = 200, rng.integers(2, size=260)
    vectors = (np.eye(8)[topic] + 0.1 * rng.normal(size=(260, 8))).astype(np.float32)
    pairs = np.column_stack([rng.integers(230, 260, 1200), rng.integers(100, 230, 1200)])
    same = topic[pairs[:, 0]] == topic[pairs[:, 1]]
    ratings = np.column_stack([pairs, np.where(same, 4, 2)])[:900]
    distant = distant_pairs(vectors[:real], vectors[real:], seed=0)
    likelihood, report = score_candidates(
        np.arange(260), vectors, ratings, distant, pairs[900:], graph_size=real, eta=3, seed=0
    )
    assert ((likelihood > 0.5) == same[900:]).mean() > 0.9
    assert min(part["agreement"] for part in report.values()) > 85


@pytest.mark.parametrize("index_from", [0, 100])
def test_candidates_are_the_nearest_real_nodes_and_outliers(monkeypatch, index_from):
    monkeypatch.setattr(candidates, "INDEX_FROM_OUTLIERS", index_from)
    angles = np.radians([0, 45, 90, 5, 80, 85])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    pairs = candidate_pairs(vectors[:3], vectors[3:], count=1)
    assert pairs.tolist() == [[3, 0], [4, 2], [4, 3], [5, 2], [5, 4]]
