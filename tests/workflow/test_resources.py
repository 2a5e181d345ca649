import json
import os
import re
import subprocess
import sys

import pytest
from support.workflow import planned

from straynode.workflow.gpus import VISIBLE, own_gpu
from straynode.workflow.location import snakemake_command
from straynode.workflow.resources import (
    UNKNOWN_PARAMETERS,
    count_parameters,
    model_megabytes,
)


def test_weights_on_disk_count_and_the_name_does_not(tmp_path):
    (tmp_path / "x-70B").mkdir()
    (tmp_path / "x-70B" / "model.safetensors").write_bytes(bytes(200))
    assert count_parameters(str(tmp_path / "x-70B"), "main") == 100
    assert count_parameters("a/b-70B", "main") == UNKNOWN_PARAMETERS


def commands_of(config, folder):
    """Each job's line in a dry run, and the arguments that follow its description."""
    (folder / "my.json").write_text(json.dumps(config))
    options = ["--dry-run", "--printshellcmds", "--configfile", "my.json"]
    done = subprocess.run([*snakemake_command(), *options], cwd=folder, capture_output=True)
    found = re.findall(r"^Job \d+: (.*)\n.*\n+.*\.json (.*) 2>&1", done.stdout.decode(), re.M)
    return {line: arguments.split() for line, arguments in found}


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    llms = {"big": {"model": "a/b-10B"}, "paid": {"provider": "openai", "model": "c-70b"}}
    detection = {"datasets": ["cora", "arxiv"], "llms": list(llms), "methods": ["llmguard"]}
    return commands_of({"llms": llms, "detection": detection}, tmp_path_factory.mktemp("dry"))


def test_models_and_large_graphs_want_a_gpu_and_hosted_llms_do_not(commands):
    asking = [commands[f"name_categories: cora, LLM {name}"][0] for name in ("big", "paid")]
    assert asking == ["gpu", "cpu"]
    trained = [commands[line][0] for line in sorted(commands) if line.startswith("train_detector")]
    assert trained == ["gpu", "gpu", "cpu", "cpu"]


def test_a_local_llm_needs_memory_for_its_weights_and_a_hosted_one_does_not():
    llms = {"own": {"model": "a/b"}, "paid": {"provider": "openai", "model": "c-70b"}}
    detection = {"datasets": ["cora"], "llms": list(llms), "methods": ["llmguard"]}
    jobs = planned({"llms": llms, "detection": detection}).plan.artifacts.values()
    own, paid = (model_megabytes(job) for job in jobs if job.stage == "name_categories")
    assert own - paid == pytest.approx(12_000, abs=1)


def test_each_local_job_gets_a_gpu_of_its_own_or_waits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = (
        "from straynode.workflow.gpus import *\nwith own_gpu(): print(os.environ[VISIBLE]); input()"
    )

    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            [sys.executable, "-uc", code], env=os.environ | {VISIBLE: "3,5"}, **pipes
        )

    monkeypatch.setenv(VISIBLE, "3,5")
    with own_gpu():
        assert os.environ[VISIBLE] == "3"
        second = start()
        assert second.stdout.readline() == "5\n"
        third = start()
        assert third.stdout.readline() == "Waiting for a free GPU\n"
    assert third.communicate("\n")[0] == "3\n"
    second.communicate("\n")


def test_only_jobs_with_no_gpu_and_no_llm_are_forked(commands):
    shared = {
        line.partition(":")[0]: arguments[1:]
        for line, arguments in commands.items()
        if "cora" in line and "big" not in line
    }
    assert "torch" in shared["score_nodes"]
    assert "torch" not in shared["split_nodes"]
    assert shared["name_categories"] == shared["embed_nodes"] == []
