"""A shift job's inputs as an annotator."""

from straynode.files import read_arrays
from straynode.jobs.graph import load_features
from straynode.shift.annotators import Annotator
from straynode.shift.task import Task
from straynode.store.job import Job


def load_annotator(job: Job, task: Task) -> Annotator:
    trained = job.inputs.get("classifier")
    weights = read_arrays(trained / "checkpoint.safetensors") if trained else None
    settings = job.settings
    return Annotator(task, load_features(job), settings["annotators"], settings["network"], weights)
