from straynode.files import write_arrays, write_json
from straynode.research.shifts import ImpossibleShift, split_shift
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph


def main(job: Job) -> None:
    try:
        split, summary = split_shift(load_graph(job), **job.settings)
        write_arrays(job.output / "split.safetensors", vars(split))
    except ImpossibleShift as reason:
        summary = {"note": f"no such split: {reason}"}
        print(f"{job.settings['shift']}: {summary['note']}")
    write_json(job.output / "summary.json", summary)
