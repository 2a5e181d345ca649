import json

from support.project import Project, write_graph

SMALL_LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_llmguard_runs_end_to_end_on_real_models(tmp_path):
    write_graph(tmp_path)
    tickets = {"nodes": "nodes.csv", "edges": "edges.csv", "domain": "support tickets"}
    config = {
        "datasets": {"tickets": tickets | {"known": ["billing", "login"]}},
        "llms": {"small": {"provider": "transformers", "model": SMALL_LLM}},
        "outliers": {"limit": 6, "subgraph_size": 2, "candidates": 3, "tuning": {"epochs": 4}},
        "detection": {"datasets": ["tickets"], "llms": ["small"], "methods": ["llmguard"]},
    }
    project = Project.create(tmp_path, config)
    project.run()

    def stored(stage, name):
        (path,) = (tmp_path / "store" / stage).glob(f"*/{name}")
        return json.loads(path.read_text())

    categories = stored("name_categories", "categories.json")["categories"]
    outliers = stored("synthesize_outliers", "outliers.json")
    assert {outlier["category"] for outlier in outliers} <= set().union(*categories)
    losses = stored("tune_encoder", "losses.json")
    assert losses[-1] < losses[0]
    (row,) = project.rows()
    assert float(row["auroc"]) > 80
    assert float(row["id_accuracy"]) > 80
