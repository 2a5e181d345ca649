from straynode.files import read_arrays, read_json, write_json
from straynode.llm.prices import repriced
from straynode.research.shift.metrics import measure, total_usage
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph
from straynode.workflow.jobs.shift import load_split


def main(job: Job) -> None:
    split, truth = load_split(job), load_graph(job).labels
    rows = []
    for run, price in enumerate(job.settings["prices"]):
        if split is None:
            rows.append({"test_nodes": 0})
            continue
        folders = job.each(f"predictions/{run}")
        parts = [read_arrays(folder / "prediction.safetensors") for folder in folders]
        usages = [read_json(folder / "usage.json") for folder in job.each(f"paid/{run}")]
        usages = [repriced(usage, price) for usage in usages]
        rows.append(total_usage(usages) | measure(parts, split, truth))
    write_json(job.output / "metrics.json", rows)
