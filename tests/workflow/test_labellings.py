"""`detection.labellings`, from the config to the metrics."""

import json
from pathlib import Path

import pytest
from support.project import write_graph
from support.workflow import planned

from straynode.errors import InputError
from straynode.files import read_json
from straynode.graph.split import Split
from straynode.store.runner import run


@pytest.fixture(autouse=True)
def in_a_folder_with_a_graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_graph(Path())


def stage_of(labellings, stage, encoder=None, datasets=("graph", "table")):
    config = {
        "datasets": {
            "graph": {"nodes": "nodes.csv", "edges": "edges.csv", "known": ["billing", "login"]},
            "table": {"nodes": "nodes.csv"},
        },
        "detection": {"datasets": list(datasets), "methods": ["blend"], "labellings": labellings},
    } | ({"encoder": {"model": encoder}} if encoder else {})
    plan = planned(config).plan
    return plan, [item for item in plan.artifacts.values() if item.stage == stage]


def test_each_labelling_is_a_split_and_one_more_redoes_no_other():
    fewer, more = (
        {item.folder for item in stage_of(labellings, "split_nodes")[1]}
        for labellings in (["random", "long"], ["mix", "long", "random"])
    )
    assert (len(fewer), len(more)) == (4, 6)
    assert fewer < more


def test_a_map_gives_each_data_set_its_own_and_random_to_the_rest():
    splits = stage_of({"graph": ["popular", "snowball"]}, "split_nodes")[1]
    assert sorted(item.recipe["settings"]["labelling"] for item in splits) == [
        "popular",
        "random",
        "snowball",
    ]


@pytest.mark.parametrize(
    ("labellings", "cause"), [(["newest"], "labellings"), ({"grahp": ["mix"]}, "'grahp' is not")]
)
def test_a_mistake_is_named(labellings, cause):
    with pytest.raises(InputError, match=cause):
        stage_of(labellings, "split_nodes")


def test_a_table_without_edges_runs_under_a_quota(topic_encoder):
    plan, measured = stage_of(["quota"], "measure_detection", topic_encoder, ["table"])
    for artifact in (pending := plan.pending(measured)):
        run(json.loads(plan.job_description(artifact)))
    (split,) = (Split.load(item.folder) for item in pending if item.stage == "split_nodes")
    assert (len(split.classes), (split.labels >= 0).sum()) == (2, 20)
    assert read_json(measured[0].folder / "metrics.json")["id_accuracy"] > 80
