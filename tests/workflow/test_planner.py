"""What planning decides and refuses, with no model loaded."""

import json
import subprocess
from pathlib import Path

import pytest
from support.llm_server import LLMServer
from support.project import write_graph
from support.workflow import checked, planned

from straynode.detect.origin import built_in_methods
from straynode.detect.spec import PUBLISHED
from straynode.errors import InputError
from straynode.files import read_json, write_json, write_text
from straynode.fingerprint import hash_file
from straynode.store.code import Sources
from straynode.store.published import check_replaceable
from straynode.store.runner import run
from straynode.workflow.location import snakemake_command
from straynode.workflow.methods import describe_method

LAB = {"provider": "openai-compatible", "model": "m", "base_url": "http://localhost"}
PRICE = {"input": 1.0, "output": 2.0, "cached_input": None}
SCORE = "def score(state, task): ...\n"
DETECTION = {"datasets": ["cora"], "llms": ["local"], "methods": ["llmguard"]}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def artifacts(workflow, stage):
    return [item for item in workflow.plan.artifacts.values() if item.stage == stage]


@pytest.mark.parametrize(
    "source",
    [
        "from other import fit",
        "from other import train as fit",
        "from other import *",
        "fit = print",
        "if True:\n    def fit(task): ...",
        "OUTLIERS, _ = 'real', 1",
        "OUTLIERS = None\nOUTLIERS = 'real'",
        "score = print",
    ],
)
def test_a_plug_in_that_cannot_be_read_is_refused(source):
    Path("mine.py").write_text(SCORE + source)
    with pytest.raises(InputError, match="cannot follow"):
        describe_method(Sources(), "mine", {})


def test_local_names_in_a_plug_in_are_no_declarations():
    local = "def other():\n    fit = 1\nif __name__ == '__main__':\n    score = 2"
    Path("mine.py").write_text(SCORE + local)
    for name in ["mine", *built_in_methods()]:
        assert describe_method(Sources(), name, {}).module.endswith(name.replace("++", "_plus"))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("text.txt", "a\n---\nb", "replaces no prompt"),
        ("tuning.txt", "a\n---\n{{ b", "tuning.txt: unexpected"),
        ("tuning.txt", "a", "needs a line"),
    ],
)
def test_a_users_prompts_are_checked_before_any_job(name, text, cause):
    write_text(Path("prompts", name), text)
    with pytest.raises(InputError, match=cause):
        checked({"prompts": "prompts", "detection": DETECTION})


def test_a_model_folder_is_among_the_files_that_a_job_checks():
    write_text(weights := Path("model", "weights"), "1")
    workflow = planned({"encoder": {"model": "model"}, "detection": DETECTION})
    assert list(artifacts(workflow, "embed_nodes")[0].files.values()) == [weights]


def test_entries_that_share_a_job_keep_their_own_price_and_never_pay_for_a_replay():
    llms = {"free": LAB, "replayed": LAB | {"replay": True}, "priced": LAB | {"price": PRICE}}
    shift = {"datasets": ["cora"], "llms": list(llms), "methods": ["gcn-tape-e", "gcn-sbert"]}
    workflow = planned({"llms": llms, "shift": shift})
    [shared] = artifacts(workflow, "explain_nodes")
    assert shared.context["llm"]["replay"]
    assert artifacts(workflow, "measure_shift")[0].recipe["settings"]["prices"] == [
        None,
        None,
        PRICE,
        None,
    ]


def test_a_new_price_only_measures_again():
    write_graph(Path())
    shift = {"datasets": ["mine"], "llms": ["lab"], "methods": ["zero-shot"]}
    shift |= {"shifts": ["concept-degree"], "seeds": [0], "test_sample": 3}
    config = {"datasets": {"mine": {"nodes": "nodes.csv", "edges": "edges.csv"}}, "shift": shift}
    with LLMServer() as server:
        for price in (None, PRICE):
            lab = LAB | {"base_url": server.url, "price": price}
            workflow = planned(config | {"llms": {"lab": lab}})
            [measured] = artifacts(workflow, "measure_shift")
            for artifact in (redone := workflow.plan.pending([measured])):
                run(json.loads(workflow.plan.job_description(artifact)))
    assert redone == [measured]
    [row] = read_json(measured.folder / "metrics.json")
    assert row["cost_usd"] == pytest.approx((row["input_tokens"] + 2 * row["output_tokens"]) / 1e6)
    assert row["cost_usd"] > 0


@pytest.fixture
def flagging():
    """A plan that looks finished."""
    rows = [f"{index},text {index},{'ab'[index % 2]}\n" for index in range(400)]
    Path("nodes.csv").write_text("".join(["id,text,label\n", *rows, "new,text,\n"]))
    flag = {"dataset": "mine", "method": "msp", "llm": "local", "out": "out"}
    config = {"datasets": {"mine": {"nodes": "nodes.csv"}}, "flag": flag}
    write_json(Path("config.json"), config)
    workflow = planned(config)
    for artifact in workflow.plan.artifacts.values():
        write_json(artifact.manifest, {})
    publication = workflow.publications["publish_flags"]
    for name in PUBLISHED:
        write_text(publication.folder / name, name)
    write_json(
        publication.manifest, {"outputs": {n: hash_file(publication.folder / n) for n in PUBLISHED}}
    )
    return workflow


def test_every_group_may_go_without_a_name(flagging):
    assert artifacts(flagging, "name_groups")[0].context["llm"]["max_failed_share"] == 1


@pytest.mark.parametrize("edited", ["flags.csv", "marker"])
def test_only_files_that_a_marker_vouches_for_are_replaced(flagging, edited):
    publication = flagging.publications["publish_flags"]
    check_replaceable(publication)
    (publication.manifest if edited == "marker" else publication.folder / edited).write_text(
        "edited"
    )
    with pytest.raises(InputError, match="not as straynode left it"):
        check_replaceable(publication)


def test_a_forced_rerun_keeps_an_edited_queue(flagging):
    Path("out/flags.csv").write_text("edited")
    arguments = ["--cores", "1", "--configfile", "config.json", "--forcerun", "publish_flags"]
    done = subprocess.run([*snakemake_command(), *arguments], capture_output=True, text=True)
    assert done.returncode and "not as straynode left it" in done.stderr
    assert Path("out/flags.csv").read_text() == "edited"


def test_no_published_path_climbs_out_of_snakemakes_backups(flagging):
    config = read_json(Path("config.json"))
    config["flag"]["out"] = "../../review"
    publication = planned(config).publications["publish_flags"]
    assert str(Path("../../review/flags.csv").resolve()) in publication.context["outputs"]
