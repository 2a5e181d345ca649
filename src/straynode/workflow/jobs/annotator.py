"""A shift job's inputs as an annotator."""

from straynode.files import read_arrays
from straynode.research.shift.annotators import Annotator
from straynode.research.shift.task import ShiftTask
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features


def load_annotator(job: Job, task: ShiftTask) -> Annotator:
    trained = job.inputs.get("classifier")
    weights = read_arrays(trained / "checkpoint.safetensors") if trained else None
    settings = job.settings
    return Annotator(task, load_features(job), settings["annotators"], settings["network"], weights)
