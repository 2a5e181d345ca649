"""`multiview` with each of its parts switched off, and fed junk.

    python benchmarks/shift_controls.py store --only covariate-time

It reads the splits, features and networks of the `multiview-unadapted` runs in a workflow's store.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from os.path import getmtime
from pathlib import Path
from typing import Any

import numpy as np

from straynode.files import read_json
from straynode.report.tables import Table, mean_spread
from straynode.research.shift.metrics import accuracy
from straynode.research.shift.multiview import classify
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features, load_graph
from straynode.workflow.jobs.shift import classifier_logits, load_shift_task


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("store", type=Path)
    parser.add_argument("--only", default="", help="runs whose description holds this text")
    asked = parser.parse_args()
    accuracies = defaultdict(list)
    # A store may hold a run several times, from older code or settings. The newest counts.
    paths = sorted(asked.store.glob("fit_multiview/*/manifest.json"), key=getmtime)
    recipes = {manifest["about"]: manifest["recipe"] for manifest in map(read_json, paths)}
    for about, recipe in recipes.items():
        if asked.only in about and not recipe["settings"]["adapted"]:
            for control, value in controls(job_of(recipe, asked.store)):
                accuracies[about.partition(", seed")[0], control].append(value)
    rows = [[*names, mean_spread(values, 1)] for names, values in accuracies.items()]
    print(Table("Controls", ["Split", "Control", "OOD accuracy"], rows).markdown())


def job_of(recipe: dict[str, Any], store: Path) -> Job:
    inputs = {role: next(store.glob(f"*/{key}")) for role, key in recipe["inputs"].items()}
    return Job(recipe["stage"], recipe["settings"], inputs, {}, {}, store, store)


def controls(job: Job) -> Iterator[tuple[str, float | None]]:
    if (task := load_shift_task(job)) is None:
        return
    truth, features, logits = load_graph(job).labels, load_features(job), classifier_logits(job)
    shuffled = np.random.default_rng(0).permutation(len(truth))
    inputs = {
        "no GCN": (features, np.zeros_like(logits)),
        "another node's GCN logits": (features, logits[shuffled]),
        "no regression features": (np.zeros((len(truth), 1)), logits),
        "another node's regression features": (features[shuffled], logits),
    }
    for name, given in inputs.items():
        predicted = classify(task, *given, adapted=False).argmax(axis=1)
        yield name, accuracy(predicted, truth, task.split.ood_test)


if __name__ == "__main__":
    main()
