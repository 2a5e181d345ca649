import json
from pathlib import Path

import pandas as pd
import pytest
from support.graphs import TOPICS
from support.llm_server import LLMServer
from support.review import NEW_EDGES, NEW_NODES, TRUTH, UNLABELLED, labels, straynode

from straynode.report.export import write_table

READERS = {".csv": pd.read_csv, ".xlsx": pd.read_excel, ".parquet": pd.read_parquet}


@pytest.mark.parametrize("suffix", READERS)
def test_a_table_is_replaced_only_once_its_labels_are_taken(project, folder, suffix):
    path, read = Path(f"todo{suffix}"), READERS[suffix]
    for count in (4, 6):
        assert straynode("next", folder, "-n", count, "--out", path) is None
    table = read(path)
    write_table(table.assign(label=table["id"].map(TRUTH), remark="mine"), path)
    assert "6 labels that the project lacks" in straynode("next", folder, "--out", path)
    assert straynode("label", folder, path, "--author", "Ada") is None
    assert project.history()["author"].tolist() == ["Ada"]
    assert straynode("next", folder, "--out", path) is None
    assert not set(read(path)["id"]) & set(table["id"])
    copy = read(next(folder.glob("edited/*")))
    assert copy["id"].tolist() == table["id"].tolist() and set(copy["remark"]) == {"mine"}
    assert not copy.isin([*table["text"], *table["nearest_1_text"]]).any().any()


def test_a_remark_under_no_heading_is_kept(folder):
    assert straynode("next", folder, "--out", "todo.csv") is None
    row = f"{UNLABELLED[0]};chess;pawn rook;déjà vu;odd"
    Path("todo.csv").write_bytes(f"ID;Label;Text;;\r\n{row}\r\n".encode("utf-16"))
    assert straynode("label", folder, "todo.csv") is None
    assert straynode("next", folder, "--out", "todo.csv") is None
    copy = pd.read_csv(next(folder.glob("edited/*")))
    assert copy.to_numpy().tolist() == [[UNLABELLED[0], "chess", "déjà vu", "odd"]]


def test_no_other_file_is_replaced(folder):
    Path("mine.csv").write_text(f"id,label\n{UNLABELLED[0]},chess\n")
    assert straynode("label", folder, "mine.csv") is None
    for out in ("mine.csv", folder / "flags.csv", folder / "project.db", "x.txt"):
        assert straynode("export", folder, "--out", out)
    assert Path("mine.csv").read_text().endswith("chess\n")


def test_ids_and_classes_survive_a_spreadsheet(project, folder):
    project.add(pd.DataFrame({"id": ["007", "=a", "é"], "text": "pawn", "label": ["=x", "01", ""]}))
    Path("back.csv").write_bytes(
        "ID;Label\r\n7;1\r\n'=a;'=x\r\né;Café crème\r\n".encode("utf-8-sig")
    )
    assert straynode("label", folder, "back.csv") is None
    assert [labels(project)[id_][0] for id_ in ("007", "=a", "é")] == ["01", "=x", "Café crème"]


def test_add_score_and_export_know_the_verdicts(folder, capsys):
    NEW_NODES.to_csv("new.csv", index=False)
    NEW_EDGES.to_csv("links.csv", index=False)
    assert straynode("add", folder, "new.csv", "links.csv", "--out", "added.csv") is None
    assert "Added 40 nodes" in capsys.readouterr().out
    NEW_NODES.assign(label=NEW_NODES["truth"]).to_csv("verdicts.csv", index=False)
    assert straynode("label", folder, "verdicts.csv") is None
    assert straynode("label", folder, "--rename", "diving", "scuba") is None
    Path("one.csv").write_text("id,text\nx,reef coral lagoon fins wreck\n")
    diver = NEW_NODES["id"][NEW_NODES["truth"] == "diving"].iloc[0]
    Path("link.csv").write_text(f"source,target\nx,{diver}\n")
    assert straynode("score", folder, "one.csv", "link.csv", "--out", "scored.csv") is None
    assert pd.read_csv("scored.csv")["predicted_class"].tolist() == ["scuba"]
    assert straynode("export", folder, "--out", "all.csv") is None
    table = pd.read_csv("all.csv")
    assert set(table["id"]) == set(TRUTH)
    assert (table["origin"] == "reviewer").sum() == 40
    assert straynode("label", folder, "--undo") is None
    assert straynode("label", folder, "--history") is None
    assert "renamed 'diving' to 'scuba' (undone)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give one of"),
        (["x.csv", "--undo"], "give one of"),
        (["--group", "1"], "--as NAME"),
        (["x.csv", "-n", "3"], "-n goes with --llm"),
        (["x.csv"], "does not exist"),
        (["--undo", "last"], "numbers"),
        (["--llm", "gpt"], "PROVIDER:MODEL"),
    ],
)
def test_a_wrong_call_is_one_line(folder, arguments, cause):
    assert cause in straynode("label", folder, *arguments)


def truthful(call):
    text = call.prompt.rpartition("The item:")[2]
    name = max(TOPICS, key=lambda topic: sum(word in text for word in TOPICS[topic].split()))
    known = name in call.schema["properties"]["answer"]["enum"]
    return {"answer": name if known else "(new)", "new_name": "" if known else name}


def test_an_llm_answers_the_queue_and_is_asked_nothing_twice(project, folder, capsys):
    with LLMServer(reply=truthful) as server:
        command = ["label", folder, "--llm", "openai-compatible:m", "--base-url", server.url]
        assert straynode(*command, "-n", 15, "--plan") is None
        assert "15 calls" in capsys.readouterr().out
        assert not server.requests
        assert straynode(*command, "-n", 15) is None
        given = {id_: name for id_, (name, origin) in labels(project).items() if origin == "llm"}
        assert len(given) == 15
        assert given.items() <= TRUTH.items()
        assert '"diving"' in server.requests[-1].system
        assert straynode("label", folder, "--undo", "llm") is None
        assert project.progress().labelled["llm"] == 0
        assert straynode(*command, "-n", 15) is None
        assert len(server.requests) == project.progress().labelled["llm"] == 15


def test_the_cap_of_detect_stops_an_llm_and_keeps_what_was_paid_for(project, folder):
    (folder / "detect.yaml").write_text("budget_usd: 0.5\n")
    with LLMServer(reply=truthful) as server:
        spec = {"provider": "openai-compatible", "model": "m", "base_url": server.url}
        spec["price"] = {"input": 100, "output": 100}
        Path("llms.yaml").write_text(json.dumps({"llms": {"paid": spec}}))
        error = straynode("label", folder, "--llm", "paid", "--configfile", "llms.yaml", "-n", 100)
    assert "--budget-usd is 0.5" in error
    assert 0 < project.progress().labelled["llm"] == len(server.requests) < 30
    assert 0 < pd.read_csv(folder / "results/ledger.tsv", sep="\t")["cost_usd"].sum() <= 0.5
