"""A private copy of the workflow, with a small graph, that tests can edit and run."""

import csv
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

ROOT = Path(__file__).parents[2]
WORKFLOW_PARTS = ("src", "rules", "scripts", "config", "envs", "profiles")
TOPICS = {
    "billing": "invoice charge refund card payment receipt tax price",
    "login": "password account locked reset token sign session email",
    "shipping": "parcel courier delay address tracking box customs depot",
    "printer": "toner paper jam tray driver ink scan cartridge",
}
COMMON = "please help the my again today since urgent thanks"


def write_graph(folder, seed=0, size=120, prefix=""):
    """Tickets on four topics, mostly linked within a topic. Returns their texts."""
    rng = np.random.default_rng(seed)
    labels = [list(TOPICS)[node % len(TOPICS)] for node in range(size)]
    texts = [" ".join(rng.choice(f"{TOPICS[name]} {COMMON}".split(), 12)) for name in labels]
    sources = rng.integers(size, size=2 * size)
    steps = len(TOPICS) * rng.integers(1, 9, 2 * size) + (rng.random(2 * size) < 0.1)
    tables = {
        "nodes": [("id", "text", "label"), *zip(range(size), texts, labels, strict=True)],
        "edges": [("source", "target"), *zip(sources, (sources + steps) % size, strict=True)],
    }
    for name, rows in tables.items():
        with (folder / f"{prefix}{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return texts


@dataclass
class Project:
    folder: Path
    config: dict

    @classmethod
    def create(cls, folder, config):
        for part in WORKFLOW_PARTS:
            shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("*.pyc"))
        shutil.copy(ROOT / "Snakefile", folder)
        return cls(folder, config)

    def copy(self, folder):
        shutil.copytree(self.folder, folder)
        return Project(folder, yaml.safe_load(yaml.safe_dump(self.config)))

    def start(self, *arguments, **environment):
        (self.folder / "my.yaml").write_text(yaml.safe_dump(self.config))
        command = [sys.executable, "-m", "snakemake", *arguments, "--cores", "2"]
        keyless = {name: value for name, value in os.environ.items() if "API_KEY" not in name}
        return subprocess.Popen(
            [*command, "--configfile", "my.yaml"],
            cwd=self.folder,
            env=keyless | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, succeeds=True, **environment):
        process = self.start(*arguments, **environment)
        output, _ = process.communicate(timeout=900)
        assert (process.returncode == 0) == succeeds, output
        return output

    def would_run(self):
        """How many jobs of each stage a dry run lists. Publishing is not a stage."""
        return stages_in(self.run("--dry-run"))

    def rows(self, name="detection"):
        with (self.folder / "results" / f"{name}.tsv").open(newline="") as file:
            return list(csv.DictReader(file, delimiter="\t"))

    def append(self, path, text):
        """Edit a file, leaving its modification time as it was."""
        file = self.folder / path
        before = file.stat()
        file.write_text(file.read_text() + text)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def stages_in(output):
    return Counter(re.findall(r"^Job \d+: (?!publish_)(\w+):", output, re.MULTILINE))
