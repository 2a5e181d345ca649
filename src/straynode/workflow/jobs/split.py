"""A job's `graph`, `split` and `features` inputs, with the hidden labels gone."""

import numpy as np

from straynode.graph.model import Graph
from straynode.graph.split import Split
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features, load_graph


def visible_graph(job: Job, *, late: bool = False) -> tuple[Graph, Split]:
    split = Split.load(job.inputs["split"])
    return split.visible(load_graph(job), late=late), split


def visible_features(job: Job, split: Split, size: int) -> np.ndarray:
    return load_features(job)[split.nodes[:size]]
