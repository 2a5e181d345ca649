import numpy as np
import pytest

from straynode.config import parse_config
from straynode.encode.cosine import unit
from straynode.outliers.similarity import rate_by_encoder


@pytest.mark.parametrize("shared", [0, 5])
def test_links_join_one_topic_whatever_the_encoders_range_of_cosines(shared):
    topic = np.arange(360) % 15
    vectors = np.eye(15)[topic] + 0.05 * np.random.default_rng(0).normal(size=(360, 15))
    vectors = unit(np.column_stack([vectors, np.full(360, shared)]))
    subgraphs = [[index, index + 1] for index in range(60)]
    outlier, other, strength = rate_by_encoder(vectors[:300], vectors[300:], subgraphs, 3, 0).T
    same = topic[outlier] == topic[other]
    assert (strength[same] >= 3).all()
    assert (strength[~same] >= 3).mean() < 0.1
    assert (outlier > other).all()
    assert {(300, 0), (300, 1)} <= set(zip(outlier, other, strict=True))
    for kind in (other < 300, other >= 300):
        assert 0.2 < same[kind].mean() < 0.8


def test_with_no_neighbours_and_no_subgraph_nothing_is_rated():
    assert rate_by_encoder(np.eye(3), np.eye(3)[:1], [[]], 0, 0).shape == (0, 3)


def test_the_encoder_rates_for_local_unless_an_llm_has_its_name():
    assert parse_config({}).rates_by_encoder("local")
    assert not parse_config({}).rates_by_encoder("local-small")
    named = parse_config({"llms": {"encoder": {"model": "mine"}}})
    assert not named.rates_by_encoder("local")
    assert named.llm("local", "strengths").model == "mine"
