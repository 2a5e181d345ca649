"""A plain install lacks torch and the rest, and says which extra a task needs."""

import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from support.models import save_tiny_model
from support.project import ROOT, write_graph
from support.workflow import pending, planned

from straynode.cli.main import main
from straynode.detect.lookup import load_detector
from straynode.errors import InputError
from straynode.extras import EXTRA_OF
from straynode.workflow.preflight import check_libraries

SERVED = {"provider": "openai-compatible", "model": "m", "base_url": "http://localhost"}


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_graph(tmp_path)

    def check(config, lacking=tuple(EXTRA_OF)):
        shared = {"datasets": {"mine": {"nodes": "nodes.csv", "edges": "edges.csv"}}}
        workflow = planned(shared | {"llms": {"served": SERVED, "local": {"model": "m"}}} | config)
        with monkeypatch.context() as patch:
            for name in lacking:
                patch.setitem(sys.modules, name, None)
            check_libraries(pending(workflow), workflow.plan.sources)

    return check


def flag(**settings):
    return {"flag": {"dataset": "mine", **settings}}


def test_errors_name_the_extras_that_the_package_has():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = project["optional-dependencies"] | {None: project["dependencies"]}
    listed = {Requirement(line).name: name for name, lines in groups.items() for line in lines}
    assert EXTRA_OF.items() <= listed.items()


@pytest.mark.parametrize("llm", [None, "served"])
def test_flagging_needs_no_extra(check, llm):
    check(flag(llm=llm))
    with pytest.raises(InputError, match=r"needs torch: .*'\.\[torch\]'"):
        check(flag(llm=llm, method="gnnsafe"))


@pytest.mark.parametrize(
    ("config", "extra"),
    [
        (flag(llm="local"), "local-llm"),
        (flag(llm="served", method="llmguard"), "research"),
        (flag(method="gnnsafe") | {"gnn": {"backbone": "gat"}}, "research"),
        ({"detection": {"datasets": ["mine"], "methods": ["msp"]}}, "torch"),
    ],
)
def test_a_run_is_told_the_one_extra_that_covers_all_its_jobs(check, config, extra):
    with pytest.raises(InputError, match=f"`{extra}` extra"):
        check(config)


def test_only_a_bert_encoder_does_without_torch(check, tmp_path):
    config = flag() | {"encoder": {"model": str(save_tiny_model(tmp_path / "decoder", ["a b"]))}}
    check(config, lacking=["peft", "xgrammar"])
    with pytest.raises(InputError, match=r"the encoder .*decoder needs torch, transformers"):
        check(config)


def test_a_saved_detectors_method_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "straynode.detect.methods.odin", raising=False)
    with pytest.raises(InputError, match=r"the method odin needs torch.*`torch` extra"):
        load_detector("straynode.detect.methods.odin")


def test_an_import_that_no_check_foresaw_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "peft", None)
    monkeypatch.setattr("straynode.cli.data.main", lambda arguments: __import__("peft"))
    with pytest.raises(SystemExit, match="`straynode data` needs peft"):
        main(["data"])
