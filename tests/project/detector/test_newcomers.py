"""A new node's row follows from its own text, its links and the saved graph."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from support.field import assert_same, by_id, copies_of, later, sample
from support.graphs import KNOWN
from support.own_graph import tables

from straynode import Detector
from straynode.encode import similar
from straynode.encode.transformer import TransformerEncoder

DATA = sample(100, unknown=30, seed=5)
NEW = later("baking", "diving", "farming", count=4)
STRANGERS = later("farming", "chess", seed=51)


@pytest.fixture(scope="module")
def detector():
    return DATA.fit()


def links(nodes, counts, seed=0):
    """So many edges from each new node to saved nodes of its class, or else to any."""
    rng, pairs = np.random.default_rng(seed), []
    for node, count in zip(nodes.itertuples(), np.resize(counts, len(nodes)), strict=True):
        alike = DATA.nodes["id"][DATA.nodes["truth"] == node.truth]
        ends = rng.choice(alike if len(alike) else DATA.nodes["id"], count, replace=False)
        pairs += [(node.id, end) for end in ends]
    return pd.DataFrame(pairs, columns=["source", "target"])


@pytest.mark.parametrize("counts", [[0], [0, 1, 2, 7]], ids=["texts", "linked"])
def test_a_row_is_the_same_alone_among_strangers_and_in_any_order(detector, counts):
    edges = links(NEW, counts)
    alone = pd.concat(
        detector.predict(NEW[NEW["id"] == id_], edges[edges["source"] == id_]) for id_ in NEW["id"]
    )
    assert set(alone["flagged"]) == {True, False}
    crowd = pd.concat([NEW, STRANGERS, copies_of(NEW, 3)])
    chain = pd.DataFrame(
        {"source": STRANGERS["id"][1:].tolist(), "target": STRANGERS["id"][:-1].tolist()}
    )
    all_edges = pd.concat([edges, links(STRANGERS, counts), chain])
    for seed in range(3):
        flags = detector.predict(*(t.sample(frac=1, random_state=seed) for t in (crowd, all_edges)))
        assert_same(flags[flags["id"].isin(NEW["id"])], alone)


def test_nodes_that_link_to_each_other_do_not_depend_on_strangers_either(detector):
    ids = NEW["id"].tolist()
    edges = pd.concat([links(NEW, [0, 2]), pd.DataFrame({"source": ids[1:], "target": ids[:-1]})])
    together = detector.predict(NEW, edges)
    flags = detector.predict(
        pd.concat([STRANGERS, NEW[::-1]]), pd.concat([links(STRANGERS, [3]), edges])
    )
    assert_same(flags[flags["id"].isin(ids)], together)
    assert not np.allclose(
        by_id(together)["score"], by_id(detector.predict(NEW, links(NEW, [0, 2])))["score"]
    )


@pytest.mark.parametrize("count", [0, 1, 3, 6])
def test_a_surge_of_known_nodes_is_flagged_at_the_rate(detector, count):
    surge = later(*KNOWN, count=150)
    assert detector.predict(surge, links(surge, [count]))["flagged"].mean() < 0.09


def test_a_surge_that_links_only_to_itself_is_flagged_at_the_rate(detector):
    surge = later(*KNOWN, count=150).sort_values("truth")
    ids = surge["id"].to_numpy()
    chain = pd.DataFrame({"source": [*ids[1:], *ids[2:]], "target": [*ids[:-1], *ids[:-2]]})
    assert detector.predict(surge, chain)["flagged"].mean() < 0.09


def test_copies_of_a_new_node_count_once_towards_a_false_discovery_rate():
    detector, batch = DATA.fit(fdr=0.2), later(*KNOWN, count=50)
    alone = by_id(detector.predict(batch))
    strangest = batch[batch["id"] == alone["p_value"][~alone["flagged"]].idxmin()]
    with_copies = by_id(detector.predict(pd.concat([batch, copies_of(strangest, 200)])))
    assert with_copies["flagged"].sum() == alone["flagged"].sum()


def test_a_lone_stranger_is_found_in_the_fit_and_after_it():
    data = sample(100, unknown=0, seed=6)
    strangers = later("farming", "economics", count=10)
    assert data.fit().predict(strangers)["flagged"].mean() >= 0.9
    for row in range(3):
        stranger = strangers[row : row + 1]
        assert by_id(data.plus(stranger).fit().flags_)["flagged"][stranger["id"].item()]


def test_a_new_node_joins_a_saved_group_and_founds_none(detector):
    diving = by_id(detector.flags_)["group"][DATA.of("diving")["id"]].mode().item()
    new = later("diving", "farming")
    flags = by_id(detector.predict(new)).loc[new["id"]]
    is_diving = (new["truth"] == "diving").to_numpy()
    assert (flags["group"][is_diving] == diving).sum() >= 20
    assert flags["group"][~is_diving].isna().all()
    assert flags["flagged"][~is_diving].mean() > 0.8


def test_the_work_for_a_new_node_does_not_grow_with_the_graph(monkeypatch):
    """A pass over the saved nodes would need memory for each, or a visit to each id or text."""

    class Watched(list):
        def __iter__(self):
            raise AssertionError("a pass over the saved nodes")

    def peak(per_class):
        data = sample(per_class, share=40 / per_class)
        detector = data.fit()
        node = later("farming", count=1)
        edges = pd.DataFrame({"source": node["id"].item(), "target": data.nodes["id"][:3]})
        expected = detector.predict(node, edges)
        for name in ("ids", "texts"):
            vars(detector.saved_.graph)[name] = Watched(getattr(detector.saved_.graph, name))
        tracemalloc.start()
        try:
            assert detector.predict(node, edges).equals(expected)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    monkeypatch.setattr(similar, "CANDIDATES", 200)
    assert peak(1_100) - peak(100) < 4 * 3_000


def test_the_encoder_stays_loaded_and_reads_only_the_new_text(topic_encoder, monkeypatch):
    detector = Detector(encoder=topic_encoder).fit(tables()[0])
    detector.predict("the first call checks the encoder")
    read, encode = [], TransformerEncoder.__call__
    monkeypatch.setattr(TransformerEncoder, "__init__", lambda *_: pytest.fail("loaded again"))
    monkeypatch.setattr(
        TransformerEncoder,
        "__call__",
        lambda self, texts: read.extend(texts) or encode(self, texts),
    )
    detector.predict("reef snorkel")
    assert read == ["reef snorkel"]


def test_a_new_node_with_no_text_moves_no_neighbour(topic_encoder):
    old, new = sample(), later(*KNOWN, count=5)[["id", "text"]]
    detector = Detector(encoder=topic_encoder).fit(old.nodes, old.edges)
    blank = pd.DataFrame({"id": "blank " + new["id"], "text": ""})
    linked = detector.predict(pd.concat([new, blank]), np.c_[new["id"], blank["id"]])
    assert_same(linked[linked["id"].isin(new["id"])], detector.predict(new))


@pytest.mark.parametrize(
    "id_, text, end",
    [("a", "reef coral", "b"), (" a", "reef coral ", "a"), ("7", "", "7.0"), ("id", "text", "b")],
    ids=["tidy", "spaces", "respelled", "header"],
)
def test_lists_are_read_as_data_frames_are(of_texts, id_, text, end):
    old = of_texts.saved_.graph.ids
    nodes = [{"id": id_, "text": text}, {"id": "b", "text": "pawn rook"}]
    edges = [(old[9], "b"), ("b", old[2]), ("b", old[9]), (end, old[70]), ("b", "b")]
    frames = pd.DataFrame(nodes), pd.DataFrame(edges, columns=["source", "target"])
    assert_same(of_texts.predict(nodes, edges), of_texts.predict(*frames))


@pytest.fixture(scope="module")
def of_texts(topic_encoder):
    return Detector(encoder=topic_encoder).fit(*tables()[:2])
