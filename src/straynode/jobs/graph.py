"""A job's `graph` and `features` inputs."""

from functools import lru_cache

import numpy as np

from straynode.files import read_arrays
from straynode.graph.model import Graph
from straynode.store.job import Job

# An artifact never changes, and a forecast runs hundreds of jobs on one graph in one process.
_graph_in = lru_cache(2)(Graph.load)


def load_graph(job: Job) -> Graph:
    return _graph_in(job.inputs["graph"])


def load_features(job: Job) -> np.ndarray:
    return read_arrays(job.inputs["features"] / "features.safetensors")["features"]
