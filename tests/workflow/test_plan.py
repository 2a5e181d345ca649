"""`straynode plan` against what Snakemake and the server then see."""

import re
import shutil
from collections import Counter

import pytest
from support.operations import contents, straynode


def reasons(output):
    return dict(re.findall(r"^  (\w+): .*\n      (.*)$", output, re.MULTILINE))


def jobs(output):
    return Counter(re.findall(r"^  (?!publish_)(\w+): ", output, re.MULTILINE))


def bill(output):
    """By stage: calls, cached, input tokens, output tokens and dollars."""
    rows = re.findall(r"^(\w+) .*?((?: +(?:[\d,.]+|unknown)){5})$", output, re.MULTILINE)
    return {
        stage: [None if cell == "unknown" else float(cell.replace(",", "")) for cell in row.split()]
        for stage, row in rows
    }


def test_it_names_the_setting_file_or_code_that_differs(project):
    assert "Nothing to run" in straynode(project, "plan")
    project.config["outliers"]["eta"] = 4
    project.append("src/straynode/outliers/prompts/tuning.txt", " ")
    project.append("src/straynode/research/metrics.py", "# edited")
    output = straynode(project, "plan")
    why = reasons(output)
    assert why["predict_edges"] == "eta 3 -> 4; follows embed_tuned"
    assert re.fullmatch(r"prompt file .*tuning.txt differs", why["tune_encoder"])
    assert why["train_detector"] == "follows predict_edges"
    assert why["measure_detection"].startswith("code straynode.research.metrics differs")
    assert jobs(output) == project.would_run()
    assert "No LLM would be asked" in output


def test_cached_replies_are_free_and_only_new_prompts_are_counted_and_shown(project, server):
    for folder in ("store", "results"):
        shutil.rmtree(project.folder / folder)
    project.config["llms"]["lab"]["price"] = {"input": 1000, "output": 2000}
    output = straynode(project, "plan", "--prompts")
    assert bill(output)["Total"][0::4] == [0, 0]
    assert bill(output)["synthesize_outliers"][1] == 8
    assert "No prompt would leave" in output

    project.config["outliers"]["limit"] = 11
    before, asked = contents(project.folder / "cache"), len(server.requests)
    output = straynode(project, "plan", "--prompts")
    calls, cached, sent, received, dollars = bill(output)["synthesize_outliers"]
    assert (calls, cached) == (3, 8)
    assert dollars == pytest.approx(sent / 1000 + received / 500, rel=0.02)
    assert output.count("--- prompt\nEntry 1: ") == 3
    assert output.count("--- prompt, with stand-ins\nNew entry: ") == 3
    assert contents(project.folder / "cache") == before
    assert len(server.requests) == asked
    assert not (project.folder / "store").exists()


def test_an_unknown_price_is_not_zero_and_a_graph_need_not_be_downloaded(project):
    project.config = {
        "llms": {"new": {"provider": "openai", "model": "no-such-model"}},
        "detection": {"datasets": ["cora"], "llms": ["new"], "methods": ["llmguard"]},
    }
    output = straynode(project, "plan", "table3")
    assert bill(output)["synthesize_outliers"][0] == 60
    assert 60 * 15 <= bill(output)["rate_candidates"][0] <= 60 * 20
    assert bill(output)["Total"][4] is None
    assert "The price of no-such-model is unknown" in output


def test_the_shift_benchmarks_stages_are_counted_and_shared_replies_once(project):
    project.config["llms"]["lab"]["price"] = {"input": 1000, "output": 1000}
    del project.config["detection"]
    hosted = project.config["llms"]["lab"] | {"model": "embedder"}
    project.config["shift"] = {
        "datasets": ["tickets"],
        "llms": ["lab"],
        "seeds": [0, 1, 2, 3],
        "encoders": {"hosted": hosted},
        "methods": ["gcn-tape-e", "gcn-kea-i", "gcn-hosted", "llmgnn", "zero-shot"],
    }
    output = straynode(project, "plan")
    calls = {stage: row[0] for stage, row in bill(output).items()}
    assert calls["explain_nodes"] == calls["define_terms"] == 120
    assert calls["embed_hosted"] == 120
    assert 0 < calls["predict_classes"] <= 120
    assert calls["annotate_nodes"] == 4 * 3 * 20 * 4  # A bound: seeds, samples, nodes and classes.
    assert "would stop at that cap" in output


def test_a_wrong_target_is_one_line(project):
    error = straynode(project, "plan", "table9", succeeds=False)
    assert error.startswith("straynode: unknown target 'table9'")
    assert error.count("\n") == 1
