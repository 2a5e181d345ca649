"""Only invalidated steps recompute, shown by real runs and dry runs of Snakemake."""

import shutil
import time
from collections import Counter

import pytest
from support.project import stages_in, write_graph

DETECTOR = Counter(train_detector=1, score_nodes=1, measure_detection=1)
EDGES = DETECTOR + Counter(predict_edges=1)
TUNING = EDGES + Counter(tune_encoder=1, embed_tuned=1)
TEXTS = TUNING + Counter(synthesize_outliers=1, rate_outlier_links=1, find_candidates=1)
LLMGUARD = TEXTS + Counter(name_categories=1, compare_categories=1)
BASELINES = Counter(train_detector=1, score_nodes=2, measure_detection=2)
EVERYTHING = LLMGUARD + BASELINES + Counter(read_graph=1, embed_nodes=1, split_nodes=1)


def test_nothing_reruns_after_touching_every_file_and_deleting_snakemakes_records(project):
    assert "Nothing to be done" in project.run()
    for path in sorted(project.folder.rglob("*"), reverse=True):
        path.touch()
    assert "Nothing to be done" in project.run("--dry-run")
    shutil.rmtree(project.folder / ".snakemake")
    assert "Nothing to be done" in project.run("--dry-run")


def test_renaming_a_data_set_its_file_and_an_llm_only_relabels_the_results(project, finished):
    config = project.config
    (project.folder / "nodes.csv").rename(project.folder / "my nodes.csv")
    config["datasets"] = {"desk {1}": config["datasets"]["tickets"] | {"nodes": "my nodes.csv"}}
    config["llms"] = {"ours": config["llms"]["lab"]}
    config["detection"] |= {"datasets": ["desk {1}"], "llms": ["ours"]}
    assert not stages_in(project.run())
    rows = project.rows()
    assert {(row["dataset"], row["llm"]) for row in rows} == {
        ("desk {1}", "none"),
        ("desk {1}", "ours"),
    }
    assert [row["auroc"] for row in rows] == [row["auroc"] for row in finished.rows()]


def test_the_encoder_can_give_the_strengths_in_place_of_an_llm(light, own_server):
    roles = {"categories": "lab", "texts": "lab", "strengths": "encoder"}
    light.config["llms"]["mixed"] = {"roles": roles}
    light.config["detection"]["llms"] = ["mixed"]
    stages = stages_in(light.run())
    assert (stages["rate_by_encoder"], stages["rate_outlier_links"]) == (1, 0)
    assert own_server.requests
    assert "strengths" not in str(own_server.requests)
    assert [row["llm"] for row in light.rows()] == ["mixed"]


def test_adding_an_llm_or_a_data_set_runs_only_its_jobs(project):
    config = project.config
    config["llms"]["other"] = config["llms"]["lab"] | {"model": "other"}
    config["llms"]["mixed"] = {"roles": {"categories": "lab", "texts": "lab", "strengths": "other"}}
    config["detection"]["llms"] = ["lab", "other"]
    assert project.would_run() == LLMGUARD
    config["detection"]["llms"] = ["lab", "mixed"]
    assert project.would_run() == EDGES + Counter(rate_outlier_links=1)

    write_graph(project.folder, seed=1, prefix="new-")
    config["datasets"]["new"] = config["datasets"]["tickets"] | {"nodes": "new-nodes.csv"}
    config["detection"] |= {"datasets": ["tickets", "new"], "llms": ["lab"]}
    output = project.run("--dry-run")
    assert stages_in(output) == EVERYTHING
    assert "train_detector: new, abundant, seed 0, llmguard, LLM lab" in output


def test_eta_and_lambda_rerun_what_follows_them_and_can_be_changed_back(project, finished, server):
    asked = len(server.requests)
    project.config["outliers"]["eta"] = 5
    assert stages_in(project.run()) == EDGES
    project.config["detectors"] = {"llmguard": {"weight": "1e-0"}}
    assert stages_in(project.run()) == DETECTOR
    assert project.rows() != finished.rows()
    project.config["outliers"]["eta"] = 3
    project.config["detectors"] = {"llmguard": {"weight": 0.01}}
    assert not stages_in(project.run())
    assert project.rows() == finished.rows()
    assert len(server.requests) == asked


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("src/straynode/outliers/prompts/texts.txt", "Be brief.", TEXTS),
        ("src/straynode/outliers/prompts/tuning.txt", " ", TUNING),
        ("nodes.csv", "new,printer jam,printer\n", EVERYTHING),
        ("src/straynode/outliers/predictor.py", "# edited", EDGES),
        ("src/straynode/detect/methods/llmguard.py", "# edited", DETECTOR),
        ("src/straynode/research/metrics.py", "# edited", Counter(measure_detection=3)),
        ("src/straynode/llm/providers/anthropic.py", "# edited", Counter()),
    ],
)
def test_an_edit_reruns_exactly_what_depends_on_it(project, path, text, expected):
    project.append(path, text)
    assert project.would_run() == expected


def test_an_edit_during_a_run_stores_nothing_under_the_old_key(project):
    waiting_detector = """
import time
from pathlib import Path
from straynode.detect.task import Scores

def score(state, task):
    Path("started").touch()
    while not Path("resume").exists():
        time.sleep(0.05)
    return Scores(task.features[:, 0], task.graph.labels)
"""
    (project.folder / "mine.py").write_text(waiting_detector)
    project.config["detection"]["methods"] = ["mine"]
    process = project.start()
    while not (project.folder / "started").exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.05)
    project.append("mine.py", "# edited")
    (project.folder / "resume").touch()
    assert "mine.py changed while the workflow was running" in process.communicate()[0]
    (project.folder / "mine.py").write_text(waiting_detector)
    assert project.would_run() == Counter(score_nodes=1, measure_detection=1)


def test_an_empty_store_gives_the_same_metrics_and_no_run_gets_anothers(project, finished):
    for folder in ("store", "cache", "results"):
        shutil.rmtree(project.folder / folder)
    project.run()
    assert project.rows() == finished.rows()

    write_graph(project.folder, seed=1, prefix="new-")
    config = project.config
    config["datasets"]["new"] = config["datasets"]["tickets"] | {"edges": "new-edges.csv"}
    config["detection"] = {"datasets": ["new", "tickets"], "methods": ["energy"], "seeds": [1, 0]}
    project.run()
    rows = project.rows()
    assert len({row["auroc"] for row in rows}) == 4
    assert rows[-1] == finished.rows()[0]
