"""Compares every run on one split with the test labels."""

from straynode.files import read_arrays, read_json, write_json
from straynode.llm.prices import repriced
from straynode.research.shift.metrics import measure, total_usage
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph
from straynode.workflow.jobs.shift import load_split


def main(job: Job) -> None:
    split, truth = load_split(job), load_graph(job).labels
    rows = []
    for run in job.settings["runs"]:
        if split is None:
            rows.append({"test_nodes": 0})
            continue
        parts = [read_arrays(job.inputs[key] / "prediction.safetensors") for key in run["parts"]]
        usages = [read_json(job.inputs[key] / "usage.json") for key in run["paid"]]
        usages = [repriced(usage, run["price"]) for usage in usages]
        rows.append(total_usage(usages) | measure(parts, split, truth))
    write_json(job.output / "metrics.json", rows)
