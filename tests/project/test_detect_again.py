import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.graphs import TOPICS, planted_graph
from support.review import EDGES, NEW_EDGES, NEW_NODES, NODES, TRUTH, labels, straynode

from straynode import Detector, Project
from straynode.errors import InputError

GRAPH, FEATURES = planted_graph()
VECTORS = dict(zip(GRAPH.ids, FEATURES.tolist(), strict=True))
DETECT = "detect nodes.parquet edges.csv --out review --embedding-column vector --cores 1".split()  # noqa: SIM905


def with_vectors(nodes):
    return nodes.assign(vector=nodes["id"].map(VECTORS))


def write_files(nodes):
    with_vectors(nodes).to_parquet("nodes.parquet")
    EDGES[EDGES.isin(set(nodes["id"])).all(axis=1)].to_csv("edges.csv", index=False)


def groups_in(flags):
    """Each large group's commonest class, by number and name."""
    found = flags.assign(truth=flags["id"].map(TRUTH)).groupby(["group", "group_name"])["truth"]
    return {key: names.mode()[0] for key, names in found if len(names) >= 10}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("first"))
        write_files(NODES)
        assert straynode(*DETECT) is None
    return folder


@pytest.fixture
def review(first_run, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(first_run, tmp_path / "copy"))
    return Path("review")


def test_changed_files_keep_the_verdicts_and_the_added_nodes(review, capsys):
    flags = pd.read_csv(review / "flags.csv")
    divers = flags["id"][flags["id"].map(TRUTH) == "diving"].tolist()
    typed = flags.assign(label=np.where(flags["id"].isin(divers[:12]), "diving", ""))
    typed.to_csv(review / "flags.csv", index=False)
    assert "12 labels that the project lacks: run straynode label" in straynode(*DETECT)
    assert straynode("next", review, "--out", "todo.csv") is None
    assert "flags.csv has 12 labels" in capsys.readouterr().err
    assert straynode("label", review, review / "flags.csv") is None
    project = Project(review)
    project.add(with_vectors(NEW_NODES), NEW_EDGES)

    moved, gone, edited = NEW_NODES[:1], *divers[:2]
    nodes = pd.concat([moved.assign(label=""), NODES[NODES["id"] != gone]])
    write_files(nodes.assign(text=nodes["text"].mask(nodes["id"] == edited, "reef")))
    assert straynode(*DETECT) is None
    console = capsys.readouterr().out
    assert "no node has now: 1" in console
    assert "changed since: 1" in console
    after = pd.read_csv(review / "flags.csv")
    assert set(after["id"]) == {*flags["id"], *NEW_NODES["id"]} - set(divers[:12])
    assert (after.set_index("id")["predicted_class"][divers[12:]] == "diving").mean() > 0.9
    kept = {key: name for key, name in groups_in(flags).items() if name != "diving"}
    assert kept and groups_in(after) == kept
    assert [labels(project)[id_] for id_ in divers[1:12]] == [("diving", "reviewer")] * 11
    assert pd.read_csv(next(review.glob("edited/flags-*.csv")))["label"].count() == 12


def test_groups_keep_their_numbers_when_only_the_files_change(review):
    before = groups_in(pd.read_csv(review / "flags.csv"))
    largest = before[min(before)]
    write_files(NODES.drop(NODES.index[NODES["truth"] == largest][:25]))
    assert straynode(*DETECT) is None
    assert len(before) == 2
    assert groups_in(pd.read_csv(review / "flags.csv")) == before


def test_added_nodes_need_embeddings_like_the_files(project, folder, topic_encoder):
    project.add(NEW_NODES)
    Detector().fit(with_vectors(NODES), embedding_column="vector").save(folder / "detector")
    with pytest.raises(InputError, match="no embeddings like the files'"):
        project.table()
    project.undo()
    with pytest.raises(InputError, match="vector"):
        project.add(NEW_NODES)
    assert len(project.add(with_vectors(NEW_NODES)).nodes) == len(NEW_NODES)


def test_people_see_a_text_as_it_was_written(project):
    text = "<html><body><p>pawn <b>rook</b> gambit</p></body></html>"
    project.add([{"id": "page", "text": text}])
    assert project.node("page")["text"] == text
    assert project.folder.scene().cleaned[-1] == "pawn rook gambit"


def test_class_names_alone_start_a_project(tmp_path, monkeypatch, topic_encoder, capsys):
    monkeypatch.chdir(tmp_path)
    NODES[["id", "text"]].to_csv("nodes.csv", index=False)
    names = {topic: " ".join(TOPICS[topic].split()[:4]) for topic in set(TRUTH.values())}
    options = ["--classes", ", ".join(names.values()), "--encoder", topic_encoder, "--cores", 1]
    assert straynode("detect", "nodes.csv", "--out", "review", *options) is None
    assert "Classes: 5" in capsys.readouterr().out
    flags = pd.read_csv("review/flags.csv")
    assert not flags["flagged"].any()
    assert (flags["predicted_class"] == flags["id"].map(TRUTH).map(names)).mean() > 0.8


def test_a_few_labels_give_every_node_a_class_and_a_confidence(review):
    few = NODES.query("label != ''").groupby("label").head(2).index
    write_files(NODES.assign(label=NODES["label"].where(NODES.index.isin(few), "")))
    assert straynode(*DETECT, "--out", "few") is None
    flags = pd.read_csv("few/flags.csv")
    assert flags["p_value"].isna().all() and flags["confidence"].between(0, 1).all()
    assert "rate holds" not in Path("few/report.html").read_text(encoding="utf-8")


def test_an_added_text_leaves_once_it_is_undone_or_the_file_has_dropped_it(review):
    project = Project(review)
    nodes = NEW_NODES[:3].assign(text=["axolotl pawn", "quokka rook", "wombat reef"])
    project.add(with_vectors(nodes[:2]))
    project.undo(project.add(with_vectors(nodes[2:])).step)
    for held in (nodes[:1], nodes[:0]):
        write_files(pd.concat([NODES, held.assign(label="")]))
        assert straynode(*DETECT) is None
    assert project.table()["id"].tolist() == [*NODES["id"], nodes["id"].iloc[1]]
    stored = b"".join(path.read_bytes() for path in review.rglob("*") if path.is_file())
    assert [word in stored for word in (b"axolotl", b"quokka", b"wombat")] == [False, True, False]
