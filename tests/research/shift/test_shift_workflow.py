"""Every method through the planner and the real scripts, in one process, on tiny models."""

import csv
import json
import shutil
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pytest
import yaml
from support.llm_server import LLMServer
from support.models import save_tiny_model
from support.project import ROOT, TOPICS, Project, write_graph
from support.workflow import build, checked, pending, planned

from straynode.errors import InputError
from straynode.files import read_arrays, read_json, write_json
from straynode.fingerprint import hash_file
from straynode.graph.model import Graph

METHODS = [
    *("gcn-sbert", "mlp-tfidf", "gcn-word2vec", "gcn-ada", "gcn-tape-ta", "mlp-tape-p"),
    *("gcn-tape-ta+p+e", "mlp-kea-i", "gcn-kea-s+ta", "pseudo-label", "llmgnn", "llmttt"),
    *("zero-shot", "few-shot", "zero-shot-2hop", "few-shot-2hop", "instructglm"),
    *("multiview", "multiview-unadapted"),
]
PREDICTING = {
    *("train_classifier", "fit_multiview", "annotate_nodes", "predict_classes", "tune_predictor")
}


def read_the_topic(call):
    """An LLM that knows each topic's words."""
    votes = {name: sum(map(call.prompt.count, words.split())) for name, words in TOPICS.items()}
    guess = {"category": max(votes, key=votes.get), "confidence": 80}
    replies = {
        "category": guess,
        "guesses": {"guesses": [guess] * 3},
        "categories": {"categories": [guess["category"]], "explanation": TOPICS[guess["category"]]},
    }
    return replies.get(next(iter(call.schema["properties"])))


def rows_in(folder):
    with (folder / "results" / "shift.tsv").open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.fixture(scope="module")
def server():
    with LLMServer(reply=read_the_topic) as running:
        yield running


@pytest.fixture(scope="module")
def finished(tmp_path_factory, server):
    folder = tmp_path_factory.mktemp("shift")
    model = str(save_tiny_model(tmp_path_factory.mktemp("model"), write_graph(folder)))
    with (folder / "answers.jsonl").open("w") as file:
        for node in range(60):
            response = f"It is '{list(TOPICS)[node % 4]}'." if node >= 12 else "No idea."
            print(json.dumps({"id": node, "response": response}), file=file)
    lab = {"provider": "openai-compatible", "base_url": server.url, "model": "m"}
    lab["price"] = {"input": 1, "output": 2}
    config = {
        "datasets": {"tickets": {"nodes": "nodes.csv", "edges": "edges.csv"}},
        "llms": {"lab": lab},
        "shift": {
            "datasets": ["tickets"],
            "llms": ["lab", "taped"],
            "answers": {"taped": {"tickets": {"file": "answers.jsonl"}}},
            "shifts": ["concept-degree", "covariate-time"],
            "methods": METHODS,
            "encoders": {"sbert": {"model": model}, "ada": lab},
            "text_encoder": "sbert",
            "test_sample": 12,
            "gcn": {"epochs": 30},
            "annotators": {"llmgnn_per_class": 4, "llmttt_share": 0.2},
            "instructglm": {"model": model, "epochs": 1, "prompts": 1, "max_tokens": 140},
            "study": {"selections": ["entropy"], "accuracies": [0, 1]},
        },
    }
    with chdir(folder):
        build(planned(config))
    return Project(folder, config)


@pytest.fixture
def project(finished, tmp_path):
    copy = finished.copy(tmp_path / "copy")
    with chdir(copy.folder):
        yield copy


@pytest.fixture(scope="module")
def measured(finished):
    rows = rows_in(finished.folder)
    return {(row["method"], row["llm"]): row for row in rows if row["shift"] == "concept-degree"}


def test_every_method_is_measured_and_beats_chance(measured):
    assert {method for method, _ in measured} == set(METHODS)
    for (method, llm), row in measured.items():
        if llm != "taped" and method != "instructglm":  # That one's model is untrained.
            assert float(row["ood_accuracy"]) > 50, method


def test_a_split_that_cannot_exist_is_reported(finished):
    missing = [row for row in rows_in(finished.folder) if row["shift"] == "covariate-time"]
    assert {row["method"] for row in missing} == set(METHODS)
    assert {(row["test_nodes"], row["ood_accuracy"]) for row in missing} == {("0", "")}
    assert all("year" in row["note"] for row in missing)
    page = (finished.folder / "results" / "report.html").read_text()
    assert all(text in page for text in ("no such split", "true test labels", "against dollars"))


def test_a_recording_serves_the_methods_that_ask_its_question(measured):
    served = {method for method, llm in measured if llm == "taped"}
    assert served == {
        "mlp-tape-p",
        "gcn-tape-ta+p+e",
        "pseudo-label",
        "llmgnn",
        "llmttt",
        "zero-shot",
    }
    row = measured["pseudo-label", "taped"]
    assert (row["coverage"], row["answers"], row["unnamed"]) == ("50.00", "60", "12")
    assert row["cost_usd"] == ""
    assert int(row["test_nodes"]) < int(measured["gcn-sbert", "none"]["test_nodes"])
    assert 50 < float(row["ood_accuracy"]) < 100


def test_a_run_bears_the_cost_of_its_own_answers(measured):
    def cost(method, llm="lab"):
        return float(measured[method, llm]["cost_usd"])

    assert (
        cost("gcn-sbert", "none") == cost("multiview", "none") == cost("gcn-tape-ta", "none") == 0
    )
    assert cost("gcn-tape-ta+p+e") == cost("pseudo-label") > 0
    assert cost("few-shot-2hop") > cost("few-shot") > cost("zero-shot") > 0
    assert cost("gcn-ada", "none") > 0
    assert measured["zero-shot", "lab"]["test_nodes"] == "12"
    assert measured["llmgnn", "lab"]["answers"] == "16"
    assert measured["llmttt", "lab"]["ood_accuracy_unannotated"]


def test_scrambling_the_test_labels_changes_no_prediction(project):
    workflow = planned(project.config)
    artifacts = list(workflow.plan.artifacts.values())
    steps = [item for item in artifacts if item.stage in PREDICTING and "concept" in item.about]
    assert {item.stage for item in steps} == PREDICTING
    before = [hash_file(item.folder / "prediction.safetensors") for item in steps]

    stored, split = steps[0].inputs["graph"], steps[0].inputs["split"]
    parts, graph = read_arrays(split.folder / "split.safetensors"), Graph.load(stored.folder)
    hidden = np.concatenate([parts[name] for name in ("id_test", "ood_validation", "ood_test")])
    labels = graph.labels.copy()
    labels[hidden] = np.random.default_rng(0).integers(4, size=len(hidden))
    replace(graph, labels=labels).save(stored.folder)
    manifest = read_json(stored.manifest)
    manifest["outputs"]["graph.safetensors"] = hash_file(stored.folder / "graph.safetensors")
    write_json(stored.manifest, manifest)
    for item in steps:
        shutil.rmtree(item.folder)
    build(workflow, steps)
    assert [hash_file(item.folder / "prediction.safetensors") for item in steps] == before


def test_another_seed_and_shift_pay_only_for_new_questions(project, server):
    methods = ["pseudo-label", "zero-shot", "llmgnn", "llmttt", "gcn-ada"]
    more = {"methods": methods, "shifts": ["concept-degree", "concept-word"], "seeds": [0, 1]}
    project.config["shift"] |= more | {"llms": ["lab"], "study": None}
    workflow = planned(project.config)
    redone = [item.stage for item in pending(workflow) if "degree, seed 0" in item.about]
    assert redone == ["measure_shift"]
    already = len(server.requests)
    build(workflow, pending(workflow)[:-1])
    assert len(server.requests) > already
    questions = [(call.path, call.system, call.prompt) for call in server.requests]
    for question in set(questions[already:]):
        assert questions.count(question) == (3 if "three best guesses" in question[1] else 1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"methods": ["gcn-bert"]}, "'gcn-bert' is unknown"),
        ({"methods": ["gcn-tape-e+e"]}, "is unknown"),
        ({"llms": []}, "mlp-tape-p needs an LLM"),
        ({"llms": ["taped"]}, "mlp-kea-i needs an LLM"),
        ({"llms": ["lba"]}, "LLM 'lba' is not defined"),
        ({"shifts": ["concept-size"]}, "config key shift.shifts"),
        ({"text_encoder": "tfidf"}, "must be a Hugging Face model"),
        ({"encoders": {"mine": {"modle": "x"}}}, "unknown config key shift.encoders.mine.modle"),
        ({"answers": {"taped": {"tickets": {"file": "edges.csv"}}}}, "edges.csv, line 1"),
        (
            {"answers": {"taped": {"tickets": {"file": "answers.jsonl", "aliases": {"a": "b"}}}}},
            "'b', which is no class",
        ),
    ],
)
def test_bad_input_is_refused_before_any_step(finished, changes, cause):
    config = finished.config | {"shift": finished.config["shift"] | changes}
    with chdir(finished.folder), pytest.raises(InputError, match=cause):
        checked(config)


def test_the_papers_grid_is_planned_with_no_key_and_every_stage_has_a_rule(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    config = yaml.safe_load((ROOT / "config" / "paper-shift.yaml").read_text())
    config["shift"]["seeds"] = [0]
    with chdir(tmp_path):
        workflow = checked(config)
        stages = [artifact.stage for artifact in pending(workflow)]
    # 7 encoders and 4 text views, each on 2 backbones: TA and the ensembles train nothing more.
    assert stages.count("train_classifier") == 5 * 6 * 11 * 2
    assert stages.count("explain_nodes") == 5
    assert set(stages) <= {rule.name for rule in workflow.rules}
