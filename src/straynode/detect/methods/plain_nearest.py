"""A plain script: how unlike a text is to the nearest labelled texts."""

import numpy as np

from straynode.detect.task import Scores, Task
from straynode.encode.cosine import nearest
from straynode.files import Arrays


def fit(task: Task) -> Arrays:
    return {"examples": task.features[task.labelled], "labels": task.graph.labels[task.labelled]}


def score(state: Arrays, task: Task, *, neighbours: int = 10) -> Scores:
    """1 - the mean cosine to the `neighbours` nearest. The class is their vote, by cosine."""
    near, cosines = nearest(state["examples"], task.features, max(1, neighbours))
    votes = np.zeros((len(near), len(task.graph.classes)))
    np.add.at(votes, (np.arange(len(near))[:, None], state["labels"][near]), 1 + cosines)
    return Scores(1 - cosines.mean(axis=1), votes.argmax(axis=1), outputs=votes / near.shape[1])
