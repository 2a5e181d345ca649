"""A light project for tests that run the whole workflow many times, and ways to watch it."""

import csv
import os
import shutil
import subprocess
import sys

import yaml

# It needs all three of the LLM's stages, and no torch.
DETECTOR = """
from straynode.detect.task import Scores

OUTLIERS = "linked"

def fit(task):
    return {"outliers": task.outliers.features}

def score(state, task):
    return Scores((task.features @ state["outliers"].T).max(axis=1), task.graph.labels)
"""
PRICE = {"input": 100, "output": 100}


def lighten(project, url, **llm):
    """Start afresh but for the embeddings, so that no job loads a model."""
    for folder in ("store", "results", "ledger", "logs", ".snakemake", "cache/replies"):
        shutil.rmtree(project.folder / folder, ignore_errors=True)
    (project.folder / "nearest.py").write_text(DETECTOR)
    project.config["llms"]["lab"] |= {"base_url": url, "price": PRICE} | llm
    project.config["outliers"]["completion"] = "none"
    project.config["detection"]["methods"] = ["nearest"]
    return project


def straynode(project, *arguments, succeeds=True, config=True):
    """Run a command on the project's own copy of the library. It must load no model library."""
    (project.folder / "my.yaml").write_text(yaml.safe_dump(project.config))
    code = (
        "import sys; from straynode.cli.main import main; main()\n"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    keyless = {name: value for name, value in os.environ.items() if "API_KEY" not in name}
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments, *(["--configfile", "my.yaml"] if config else [])],
        cwd=project.folder,
        env=keyless | {"PYTHONPATH": str(project.folder / "src")},
        capture_output=True,
        text=True,
    )
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout if succeeds else done.stderr


def ledger(project):
    with (project.folder / "results" / "ledger.tsv").open(newline="") as file:
        return {row["stage"]: row for row in csv.DictReader(file, delimiter="\t")}


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    return {path: path.read_bytes() for path in files}


def answered(server):
    return [(call.system, call.prompt) for call in server.requests if call.fault is None]
