"""Writes results/: the readable view of the store."""

import csv

from straynode.files import read_json
from straynode.store.job import Job


def main(job: Job) -> None:
    rows = [
        run["columns"] | read_json(job.inputs[run["metrics"]] / "metrics.json")
        for run in job.settings["detection"]
    ]
    with (job.output / "detection.tsv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
