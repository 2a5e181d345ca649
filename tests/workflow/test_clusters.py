"""The workflow through Slurm, through a generic scheduler, in conda and as a module."""

import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml
from support.operations import lighten
from support.project import ROOT
from support.workflow import planned

SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", "2"]


def run(command, folder, **environment):
    done = subprocess.run(
        ["timeout", "-k", "20", "900", *command] if shutil.which("timeout") else command,
        cwd=folder,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture
def plain(finished, own_server, tmp_path):
    """Snakemake's cluster executors do not quote the working directory."""
    project = lighten(finished.copy(tmp_path / "plain"), own_server.url)
    (project.folder / "my.yaml").write_text(yaml.safe_dump(project.config))
    return project


def test_only_hosted_llms_and_downloads_stay_on_the_login_node(project):
    project.config["detection"] |= {"datasets": ["cora"], "llms": ["lab", "local"]}
    output = project.run("--dry-run", "--profile", "profiles/slurm")
    rules = re.findall(r"^Job \d+: (synthesize_outliers\w*): .*LLM (\w+)", output, re.MULTILINE)
    assert sorted(rules) == [
        ("synthesize_outliers", "local"),
        ("synthesize_outliers_online", "lab"),
    ]
    assert "retrieve_dataset_online: cora" in output


def test_every_rule_declares_threads_memory_and_runtime():
    rules = planned({"detection": {"datasets": ["cora"], "methods": ["msp"]}}).rules
    running = [rule for rule in rules if rule.shellcmd]
    assert len(running) > 40
    for rule in running:
        assert {"_cores", "mem_mb", "runtime"} <= set(rule.resources.keys()), rule.name
        assert rule.log and rule.conda_env, rule.name


@pytest.mark.parametrize(("gpu", "more"), [(0, ""), (1, ":ngpus=1")])
def test_pbs_hears_of_gpus_only_from_jobs_that_need_one(tmp_path, gpu, more):
    profile = yaml.safe_load((ROOT / "profiles" / "cluster-generic" / "config.yaml").read_text())
    resources = SimpleNamespace(mem_mb=500, runtime=2, gpu=gpu)
    submit = profile["cluster-generic-submit-cmd"].format(rule="r", threads=2, resources=resources)
    asked = run(["sh", "-c", f"echo {submit}"], tmp_path)
    assert f" -l select=1:ncpus=2:mem=500mb{more} -l walltime=120\n" in asked


@pytest.mark.slow
@pytest.mark.skipif(
    not shutil.which("slurmctld") or os.geteuid() != 0, reason="needs Slurm's daemons, and root"
)
def test_slurm_gives_the_metrics_of_a_local_run(plain, clean):
    command = [*SNAKEMAKE, "--profile", "profiles/slurm", "--configfile", "my.yaml"]
    command += [
        "--slurm-init-seconds-before-status-checks",
        "2",
        "--seconds-between-status-checks=2",
    ]
    output = run(
        ["profiles/slurm/one-node.sh", "timeout", "-k", "10", "800", *command], plain.folder
    )
    assert plain.rows() == clean[0]
    submitted = set(re.findall(r"SLURM jobid \d+ \(log: .*/rule_(\w+)/", output))
    assert {"read_graph", "train_detector", "score_nodes"} <= submitted
    assert not any(name.startswith(("synthesize", "publish")) for name in submitted)
    assert "Nothing to be done" in plain.run()


@pytest.mark.slow
def test_a_generic_scheduler_gives_them_too_and_is_asked_for_gpus(plain, clean, tmp_path):
    qsub = tmp_path / "bin" / "qsub"
    qsub.parent.mkdir()
    qsub.write_text('#!/bin/bash\necho "$*" >>asked\nsh "${!#}" >>out 2>&1 &\necho $!\n')
    qsub.chmod(0o755)
    command = [*SNAKEMAKE, "--profile", "profiles/cluster-generic", "--configfile", "my.yaml"]
    command += ["--resources", "gpu=1", "--config", "login_node=false"]
    command += ["--seconds-between-status-checks=1"]
    run(command, plain.folder, PATH=f"{qsub.parent}{os.pathsep}{os.environ['PATH']}")
    assert plain.rows() == clean[0]
    asked = (plain.folder / "asked").read_text()
    gpus = dict(re.findall(r"-N (\w+) .*:ncpus=\d:mem=\d+mb(\S*) -l walltime=\d+ ", asked))
    assert {rule: more for rule, more in gpus.items() if more} == {"embed_nodes": ":ngpus=1"}
    assert "synthesize_outliers" in gpus


def test_an_importing_workflow_can_override_a_rule_and_list_an_experiment(tmp_path):
    detection = {"datasets": ["cora"], "methods": ["msp"], "experiments": ["table1"]}
    (tmp_path / "config.yaml").write_text(yaml.safe_dump({"straynode": {"detection": detection}}))
    manual = (ROOT / "docs" / "clusters.md").read_text()
    snakefile = re.search(r"```python\n(configfile.*?)```", manual, re.DOTALL)[1]
    override = "use rule train_detector from straynode as straynode_train_detector with:"
    (tmp_path / "Snakefile").write_text(f"{snakefile}\n{override}\n    priority: 7\n")
    output = run([*SNAKEMAKE, "--dry-run", "straynode_table1", "copy.tsv"], tmp_path)
    assert "straynode_train_detector: cora, abundant, seed 0, shared classifier" in output
    assert "straynode_publish_table1: results/table1" in output


@pytest.mark.slow
def test_another_workflow_imports_it_as_a_module(plain, clean, tmp_path):
    folder = tmp_path / "importer"
    shutil.copytree(plain.folder / "cache", folder / "cache")
    for name in ("nodes.csv", "edges.csv", "nearest.py"):
        shutil.copy(plain.folder / name, folder)
    (folder / "config.yaml").write_text(yaml.safe_dump({"straynode": plain.config}))
    manual = (ROOT / "docs" / "clusters.md").read_text()
    snakefile = re.search(r"```python\n(configfile.*?)```", manual, re.DOTALL)[1]
    (folder / "Snakefile").write_text(snakefile)
    run(SNAKEMAKE, folder)
    assert (folder / "copy.tsv").read_text().splitlines()[1].split("\t") == [*clean[0][0].values()]
    assert (folder / "results" / "ledger.tsv").exists()
    assert "Nothing to be done" in run(SNAKEMAKE, folder)


@pytest.mark.slow
@pytest.mark.skipif("STRAYNODE_TEST_CONDA" not in os.environ, reason="installs several gigabytes")
def test_the_conda_environment_gives_the_same_metrics(plain, clean):
    output = plain.run("--sdm", "conda")
    assert "Activating conda environment" in output
    assert plain.rows() == clean[0]


@pytest.mark.slow
def test_after_prefetch_the_model_loads_offline(plain, tmp_path):
    plain.config = {"detection": {"datasets": ["example"], "methods": ["energy"]}}
    home = {"HF_HOME": str(tmp_path / "hub")}
    assert "all-MiniLM-L6-v2 is in" in plain.run("prefetch", **home)
    code = (
        "from straynode.encode.transformer import *\n"
        "print(TransformerEncoder(EncoderSpec())(['text']).shape)"
    )
    output = run([sys.executable, "-c", code], tmp_path, HF_HUB_OFFLINE="1", **home)
    assert "(1, 384)" in output
