"""A shift job's inputs as the task that a method is given, with the test labels gone."""

import numpy as np

from straynode.files import read_arrays, write_arrays
from straynode.research.shift.task import ShiftTask
from straynode.research.shifts import ShiftSplit
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph


def load_split(job: Job) -> ShiftSplit | None:
    """None if the graph has no such split. That is known only once the graph is built."""
    path = job.inputs["split"] / "split.safetensors"
    return ShiftSplit(**read_arrays(path)) if path.exists() else None


def load_shift_task(job: Job) -> ShiftTask | None:
    if (split := load_split(job)) is None:
        return None
    return ShiftTask.hiding_labels(load_graph(job), split, job.settings["seed"])


def classifier_logits(job: Job) -> np.ndarray:
    return read_arrays(job.inputs["classifier"] / "prediction.safetensors")["logits"]


def save_prediction(job: Job, **arrays: np.ndarray) -> None:
    write_arrays(job.output / "prediction.safetensors", arrays)
