"""Detectors are found by name, so that editing one invalidates no other's results."""

import importlib
from types import ModuleType
from typing import Any

import numpy as np

from straynode.detect.task import Scores, Task
from straynode.errors import InputError
from straynode.extras import naming_the_extra
from straynode.files import Arrays


def load_detector(module: str) -> ModuleType:
    """`module` is a full import path, such as `straynode.detect.methods.gnnsafe_plus`."""
    try:
        with naming_the_extra(f"the method {module.rpartition('.')[2]}"):
            return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"the detector {module!r} needs the module {error.name!r}: "
            "install it, or put it in the working directory"
        ) from error


def score_with(module: str, state: Arrays, task: Task, options: dict[str, Any]) -> Scores:
    """Calls a detector's `score`, and refuses a result that is not one."""
    scores = load_detector(module).score(state, task, **options)
    if not isinstance(scores, Scores):
        raise InputError(f"{module}.score must return straynode.detect.task.Scores")
    if np.shape(scores.score) != (len(task.graph),) or not np.isfinite(scores.score).all():
        raise InputError(f"{module} did not give every node one finite score")
    return scores
