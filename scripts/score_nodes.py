"""Scores every node, late ones included, with a frozen detector."""

from straynode.detect.lookup import load_detector
from straynode.files import read_arrays, write_arrays
from straynode.jobs.task import load_task
from straynode.store.job import Job


def main(job: Job) -> None:
    state = read_arrays(job.inputs["checkpoint"] / "checkpoint.safetensors")
    detector = load_detector(job.settings["module"])
    scores = detector.score(state, load_task(job, late=True), **job.settings["options"])
    arrays = {"score": scores.score, "predicted": scores.predicted}
    write_arrays(job.output / "scores.safetensors", arrays)
