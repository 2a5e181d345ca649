"""The paper's experiments. Artifacts are built in this process, which saves each job's imports."""

import contextlib
import csv
import json
import shutil
from collections import Counter

import numpy as np
import pytest
import yaml
from support.models import save_tiny_model
from support.project import ROOT, Project, stages_in, write_graph
from support.workflow import build, checked, planned

from straynode.errors import InputError
from straynode.files import read_arrays, read_json
from straynode.research.metrics import auroc
from straynode.workflow.experiments import EXPERIMENTS

PAPER = yaml.safe_load((ROOT / "config" / "paper-detection.yaml").read_text())
NAME = "=desk <b>$1_$"


@pytest.fixture(scope="module")
def built(tmp_path_factory, server):
    folder = tmp_path_factory.mktemp("experiments")
    model = str(save_tiny_model(tmp_path_factory.mktemp("model"), write_graph(folder)))
    tickets = {"nodes": "nodes.csv", "edges": "edges.csv", "known": ["billing", "login"]}
    config = {
        "datasets": {NAME: tickets, "exposed": tickets | {"exposure_class": "printer"}},
        "llms": {"lab": {"provider": "openai-compatible", "base_url": server.url, "model": "m"}},
        "encoder": {"model": model},
        "gnn": {"epochs": 10},
        "outliers": {"limit": 6, "candidates": 2, "tuning": {"model": model, "epochs": 1}},
        "detection": {
            "datasets": [NAME],
            "llms": ["lab"],
            "methods": ["energy", "llmguard"],
            "experiments": list(EXPERIMENTS),
        },
        "experiments": {
            "table1": {"datasets": [NAME, "exposed"], "methods": ["gnnsafe++"]},
            "figure6": {"share": [0.05, 0.2]},
            "figure7": {"weight": [0.01, 1], "categories_per_class": [], "neighbours": []}
            | {"eta": [3, 5]},
        },
    }
    project = Project.create(folder, config)
    with contextlib.chdir(folder):
        build(planned(config, folder))
    return project


def table(project, name, folder=None):
    path = project.folder / "results" / (folder or name) / f"{name}.tsv"
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def arguments(config, name):
    """What an experiment's module would be called with."""
    publication = planned(config).experiment(name)
    return publication.recipe["settings"]["parts"][0]["arguments"]


def test_every_experiment_shows_the_same_run_of_the_full_method(built):
    full = pytest.approx(float(built.rows()[1]["auroc"]), abs=0.056)
    assert float(table(built, "table1")[-1][f"'{NAME} AUROC"]) == full
    assert float(table(built, "table2")[-1][f"'{NAME} AUROC"]) == full
    for name, row in {"table3": 0, "figure5": 1, "figure6": 1, "figure7": 0}.items():
        assert float(table(built, name)[row]["AUROC"]) == full


def test_table1_keeps_an_exposure_class_apart_and_leaves_cells_that_were_not_run_empty(built):
    def filled(rows, column):
        return [row["Method"] for row in rows if row[column]]

    plain, exposed = table(built, "table1"), table(built, "table1-exposure", "table1")
    assert len(plain) == len(exposed) == 10
    assert filled(plain, f"'{NAME} AUROC") == ["Energy", "LLMGuard, LLM lab"]
    assert filled(exposed, "exposed AUROC") == [
        "Energy",
        "GNNSAFE++, exposure class †",
        "LLMGuard, LLM lab",
    ]


def test_figure6_gives_the_share_obtained_and_says_when_the_limit_cut_it(built):
    shares = [(row["% asked for"], row["% obtained"]) for row in table(built, "figure6")]
    assert shares == [("5.0", "5.0"), ("20.0", "10.0")]  # 3 and 6 outliers for 60 known nodes
    assert "The limit of 6 outliers" in (built.folder / "results/figure6/report.html").read_text()


def test_table2_sets_each_row_against_the_controls(built):
    rows = {row["Variant"]: row for row in table(built, "table2")}
    means = {name: float(row[f"'{NAME} AUROC"]) for name, row in rows.items()}
    controls = ["No outlier loss", "Random vectors", "Known-class texts"]
    assert list(rows)[:4] == [*controls, "Real unknown texts †"]
    assert len(rows) == 9
    for rival, value in [
        ("no outlier loss", means[controls[0]]),
        ("the best control", max(map(means.get, controls))),
    ]:
        gain = float(rows["LLMGuard"][f"'{NAME} gain over {rival}"])
        assert gain == pytest.approx(means["LLMGuard"] - value, abs=0.16)


def test_a_node_that_lends_its_text_to_a_control_is_not_scored(built):
    with contextlib.chdir(built.folder):
        shown = planned(built.config, built.folder).experiment("table2").inputs.values()
        measures = [item for item in shown if "control" in item.inputs]
        assert len(measures) == 3
        for measure in measures:
            control, split, scores = (
                measure.inputs[role] for role in ("control", "split", "scores")
            )
            assert scores.inputs["checkpoint"].inputs["outliers"] is control
            lent = read_arrays(control.folder / "lent.safetensors")["nodes"]
            assert len(lent) == (0 if control.recipe["settings"]["kind"] == "random" else 6)
            truth = read_arrays(split.folder / "truth.safetensors")
            kept = ~np.isin(truth["test"], lent)
            score = read_arrays(scores.folder / "scores.safetensors")["score"][truth["test"][kept]]
            expected = auroc(score, truth["labels"][kept] < 0)
            assert read_json(measure.folder / "metrics.json")["auroc"] == pytest.approx(expected)


def test_table2s_other_rows_follow_the_config():
    config = {
        "datasets": {"cora": {"source": "cora", "outliers": __file__}},
        "detection": {"datasets": ["cora"], "llms": ["local"], "methods": ["msp"]},
        "detectors": {"llmguard": {"weight": 1}},
        "experiments": {"table2": {"without": ["EC"]}},
    }
    runs = arguments(config, "table2")["runs"]
    assert [run["variant"] for run in runs[4:]] == ["w/o EC", "paper", "file", "LLMGuard"]


def test_table3_times_the_llm_by_its_calls(built):
    (usage,) = (built.folder / "store" / "rate_candidates").glob("*/usage.json")
    usage = json.loads(usage.read_text())
    predictors, llm = table(built, "table3")
    assert int(llm["Pairs"]) == usage["requests"]
    expected = 1000 * usage["seconds"] / usage["requests"]
    assert float(llm["ms a pair"]) == pytest.approx(expected, abs=0.051)
    assert 0 < int(predictors["Pairs"]) <= usage["requests"]


def test_the_report_gathers_everything_and_keeps_names_as_text(built):
    page = (built.folder / "results" / "report.html").read_text(encoding="utf-8")
    titles = ["Table 1", "Table 2", "Table 3", *(f"Figure {number}" for number in range(5, 9))]
    assert all(f"<h3>{title}</h3>" in page for title in titles)
    assert "Model-written text" in page
    assert "=desk &lt;b&gt;$1_$" in page
    assert NAME not in page
    assert {
        row["Nearest held-out class"] for row in table(built, "outlier-categories", "tables")
    } <= {
        "shipping",
        "printer",
    }


def test_a_target_that_is_not_listed_is_planned_on_demand_and_reported_offline(built, tmp_path):
    project = built.copy(tmp_path / "copy")
    shutil.rmtree(project.folder / "results")
    project.config["detection"]["experiments"] = ["table2"]
    assert not stages_in(project.run("all", "table3"))
    assert table(project, "table3") == table(built, "table3")
    assert not (project.folder / "results" / "figure5").exists()
    project.run("--report", "run.html")
    assert "without hard categories" in (project.folder / "run.html").read_text(encoding="utf-8")

    project.config["detection"] = {"datasets": [NAME], "methods": ["energy"]}
    assert "straynode: table2 needs an LLM" in project.run("table2", succeeds=False)


def test_a_cluster_job_finds_its_artifact_without_being_told_the_target():
    config = {"detection": {"datasets": ["cora"], "llms": ["local"], "methods": ["msp"]}}
    key = next(iter(planned(config).experiment("figure8").inputs))
    worker = planned(config)
    assert key not in worker.plan.artifacts
    assert worker.wiring.planned(key).stage == "project_outliers"
    with pytest.raises(SystemExit, match="no longer lead to 0"):
        worker.wiring.planned("0")


def test_each_ablation_adds_only_the_stages_that_it_changes():
    config = {"detection": {"datasets": ["cora"], "llms": ["local"], "methods": ["llmguard"]}}
    workflow = planned(config)
    before = set(workflow.plan.artifacts)
    workflow.experiment("table2")
    added = Counter(
        item.stage for key, item in workflow.plan.artifacts.items() if key not in before
    )
    assert added["name_categories"] == 1  # w/o HOOD
    assert added["synthesize_outliers"] == added["tune_encoder"] == 2  # and w/o IDG
    assert added["embed_tuned"] == 3  # and w/o FT
    assert added["train_detector"] == 8  # and w/o EC, and the four controls
    assert not added["embed_nodes"] + added["split_nodes"]


def test_the_papers_column_follows_the_source_and_the_classes_not_the_name():
    datasets = {
        "arxiv": {"source": "cora"},
        "other": PAPER["datasets"]["cora-baselines"],
        "cora": {"source": "cora", "known": ["Theory", "Case Based"]},
    }
    detection = {"datasets": [*datasets, "citeseer"], "llms": ["local"], "methods": ["msp"]}
    config = {"datasets": datasets, "detection": detection}
    columns = [
        (item["paper"], item["paper_split"]) for item in arguments(config, "table1")["datasets"]
    ]
    assert columns == [("cora", "stated"), ("cora", "baselines"), (None, None), (None, None)]
    assert [item["name"] for item in arguments(config, "table2")["datasets"]] == ["arxiv"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"figure7": {"eta": [6]}}, "experiments.figure7.eta"),
        ({"figure6": {"shares": [0.1]}}, "unknown config key experiments.figure6.shares"),
        ({"figure7": {"datasets": ["gone"]}}, "'gone' is not defined"),
    ],
)
def test_bad_settings_are_named(changes, cause):
    config = {"detection": {"datasets": ["cora"], "llms": ["local"]}, "experiments": changes}
    with pytest.raises(InputError, match=cause):
        arguments(config, "figure7")


def test_the_papers_config_is_planned_and_checked_without_a_key(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.chdir(tmp_path)
    workflow = checked(PAPER)
    assert set(workflow.publications) == {f"publish_{name}" for name in [*EXPERIMENTS, "results"]}
    assert not list(tmp_path.iterdir())
