"""Cleaned texts and a user's own vectors reach the fit, new nodes and example outliers alike."""

import json
from pathlib import Path

import pandas as pd
import pytest
from support.own_graph import tables

from straynode import Detector
from straynode.cli.main import main
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts
from straynode.errors import InputError
from straynode.project.detector import cleaning

NODES, EDGES, NEW_NODES, NEW_EDGES = tables()
FOOTERS = [
    "Warm wishes, Ines at the Lisbon bakery. Fresh bread leaves our ovens before six every day.",
    "Tomas Berg, ferry timetables. Anyone who gets this note in error should throw it away.",
]


def wrapped(nodes):
    pages = [
        f"<html><body><p>{text}</p><p>{FOOTERS[at % 2]}</p></body></html>"
        for at, text in enumerate(nodes["text"])
    ]
    return nodes.assign(text=pages)


def run(*arguments):
    main(list(map(str, arguments)))


@pytest.fixture(scope="module")
def plain(topic_encoder):
    return Detector(encoder=topic_encoder).fit(NODES, EDGES)


@pytest.fixture(scope="module")
def vectors(topic_encoder):
    spec = EncoderSpec(model=topic_encoder)
    return [3 * embed_texts(list(nodes["text"]), spec) for nodes in (NODES, NEW_NODES)]


def assert_same_flags(flags, expected):
    columns = ["id", "flagged", "excerpt"]
    flags, expected = (table.sort_values("id") for table in (flags, expected))
    assert flags[columns].to_numpy().tolist() == expected[columns].to_numpy().tolist()
    assert flags["p_value"].to_numpy() == pytest.approx(expected["p_value"].to_numpy(), abs=0.02)


def test_wrapped_texts_get_the_flags_of_plain_ones_now_and_later(plain, topic_encoder, tmp_path):
    Detector(encoder=topic_encoder).fit(wrapped(NODES), EDGES).save(tmp_path / "saved")
    detector = Detector.load(tmp_path / "saved")
    assert_same_flags(detector.flags_, plain.flags_)
    assert detector.groups_["terms"].tolist() == plain.groups_["terms"].tolist()
    assert_same_flags(
        detector.predict(wrapped(NEW_NODES), NEW_EDGES), plain.predict(NEW_NODES, NEW_EDGES)
    )
    assert detector.saved_.original_text(1) == wrapped(NODES)["text"].iloc[1]
    assert plain.saved_.originals == {}
    assert detector.saved_.checks["texts_with_boilerplate"] == len(NODES)


def test_an_encoder_is_chosen_only_if_none_is_named(topic_encoder, monkeypatch):
    choice = EncoderSpec(model=topic_encoder), "Because."
    monkeypatch.setattr(cleaning, "choose_encoder", lambda texts: choice)
    saved = Detector(encoder={"max_tokens": 4}).fit(NODES, EDGES).saved_
    assert saved.reading.encoder == EncoderSpec(model=topic_encoder, max_tokens=4).at("float")
    assert "Because." in saved.checks["notes"]
    assert saved.checks["texts_cut"] == len(NODES)


def test_own_vectors_replace_the_encoder_and_are_then_insisted_on(plain, vectors, tmp_path):
    Detector().fit(NODES, EDGES, embeddings=vectors[0]).save(tmp_path / "saved")
    detector = Detector.load(tmp_path / "saved")
    assert_same_flags(detector.flags_, plain.flags_)
    new = detector.predict(NEW_NODES.assign(v=list(vectors[1])), NEW_EDGES, embedding_column="v")
    assert_same_flags(new, plain.predict(NEW_NODES, NEW_EDGES))
    with pytest.raises(InputError, match="the new nodes need theirs"):
        detector.predict(NEW_NODES)
    with pytest.raises(InputError, match="have 5 numbers each"):
        detector.predict(NEW_NODES, embeddings=vectors[1][:, :5])
    with pytest.raises(InputError, match="takes no other embeddings"):
        plain.predict(NEW_NODES, embeddings=vectors[1])
    with pytest.raises(InputError, match="the example outliers need theirs"):
        Detector().fit(NODES, EDGES, embeddings=vectors[0], outliers=["odd"])


def test_the_commands_clean_texts_and_read_a_column_of_vectors(
    vectors, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    old, new = (
        wrapped(nodes).assign(v=[json.dumps(row) for row in rows.tolist()])
        for nodes, rows in zip((NODES, NEW_NODES), vectors, strict=True)
    )
    for name, table in {"old": old, "new": new, "odd": new[["text", "v"]][:5]}.items():
        table.to_csv(f"{name}.csv", index=False)
    options = {"embedding_column": "v", "outliers": "odd.csv"}
    expected = Detector().fit("old.csv", **options)

    run("detect", "old.csv", "--out=out", "--embedding-column=v", "--outliers=odd.csv", "--cores=1")
    assert f"Left repeated passages out of {len(old)} texts" in capsys.readouterr().out
    assert "Lisbon bakery" in Path("out/report.html").read_text()
    assert not Path("out/store/embed_nodes").exists()
    (examples,) = Path("out/store/read_outliers").glob("*/outliers.json")
    assert [row["text"] for row in json.loads(examples.read_text())] == list(NEW_NODES["text"][:5])
    assert_same_flags(pd.read_parquet("out/flags.parquet"), expected.flags_)

    run("score", "out", "new.csv", "--out=today.parquet")
    assert_same_flags(pd.read_parquet("today.parquet"), expected.predict("new.csv"))
