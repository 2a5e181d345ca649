"""A job's graph, and the features that it reads or writes."""

from functools import lru_cache

import numpy as np

from straynode.files import read_arrays, write_arrays
from straynode.graph.model import Graph
from straynode.store.job import Job

FEATURES = "features.safetensors"
# An artifact never changes, and a forecast runs hundreds of jobs on one graph in one process.
_graph_in = lru_cache(2)(Graph.load)


def load_graph(job: Job, role: str = "graph") -> Graph:
    return _graph_in(job.inputs[role])


def load_features(job: Job, role: str = "features") -> np.ndarray:
    return read_arrays(job.inputs[role] / FEATURES)["features"]


def save_features(job: Job, features: np.ndarray) -> None:
    write_arrays(job.output / FEATURES, {"features": features})
