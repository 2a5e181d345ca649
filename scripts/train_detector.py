from straynode.detect.lookup import load_detector
from straynode.files import write_arrays
from straynode.store.job import Job
from straynode.workflow.jobs.task import load_task


def main(job: Job) -> None:
    state = load_detector(job.settings["module"]).fit(load_task(job), **job.settings["options"])
    write_arrays(job.output / "checkpoint.safetensors", state)
