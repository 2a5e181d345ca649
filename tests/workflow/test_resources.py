import os
import subprocess
import sys

import pytest
from support.project import ROOT

from straynode.workflow.assemble import assemble
from straynode.workflow.gpus import VISIBLE, own_gpu
from straynode.workflow.resources import (
    count_parameters,
    model_megabytes,
    shared_libraries,
    wants_gpu,
)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("a/Qwen3-8B", 8e9), ("a/Llama-3.2-1.5b-it", 1.5e9), ("a/b-360M", 360e6), ("a/M-8x7B", 56e9)],
)
def test_a_models_size_is_read_from_its_name(name, parameters):
    assert count_parameters(name, "main") == parameters


def test_weights_on_disk_count_before_the_name(tmp_path):
    (tmp_path / "x-70B").mkdir()
    (tmp_path / "x-70B" / "model.safetensors").write_bytes(bytes(200))
    assert count_parameters(str(tmp_path / "x-70B"), "main") == 100


def test_models_and_large_graphs_want_a_gpu_and_hosted_llms_do_not():
    llms = {"big": {"model": "a/b-10B"}, "paid": {"provider": "openai", "model": "c-70b"}}
    detection = {"datasets": ["cora", "arxiv"], "llms": list(llms), "methods": ["llmguard"]}
    plan = assemble({"llms": llms, "detection": detection}, ROOT).plan
    jobs = {(job.stage, job.about): job for job in plan.artifacts.values()}
    big, paid = (jobs["name_categories", f"cora, LLM {name}"] for name in llms)
    assert (wants_gpu(big), wants_gpu(paid)) == (True, False)
    assert model_megabytes(big) - model_megabytes(paid) == pytest.approx(60_000, abs=1)
    trained = [wants_gpu(job) for job in jobs.values() if job.stage == "train_detector"]
    assert trained == [False, False, True, True]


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


def test_only_jobs_with_no_gpu_and_no_llm_are_forked():
    llms = {"paid": {"provider": "openai", "model": "c"}}
    detection = {"datasets": ["cora"], "llms": list(llms), "methods": ["llmguard"]}
    plan = assemble({"llms": llms, "detection": detection}, ROOT).plan
    shared = {job.stage: shared_libraries(job, plan.sources) for job in plan.artifacts.values()}
    assert "torch" in shared["score_nodes"]
    assert "torch" not in shared["split_nodes"]
    assert shared["name_categories"] == shared["embed_nodes"] == []
