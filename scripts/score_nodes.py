from straynode.detect.lookup import score_with
from straynode.files import read_arrays, write_arrays
from straynode.store.job import Job
from straynode.workflow.jobs.task import load_task


def main(job: Job) -> None:
    state = read_arrays(job.inputs["checkpoint"] / "checkpoint.safetensors")
    task = load_task(job, late=True)
    scores = score_with(job.settings["module"], state, task, job.settings["options"])
    arrays = {"score": scores.score, "predicted": scores.predicted}
    write_arrays(job.output / "scores.safetensors", arrays)
