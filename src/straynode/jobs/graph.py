"""A job's `graph`, `split` and `features` inputs, with the hidden labels gone."""

import numpy as np

from straynode.files import read_arrays
from straynode.graph.model import Graph
from straynode.graph.split import Split
from straynode.store.job import Job


def visible_graph(job: Job, *, late: bool = False) -> tuple[Graph, Split]:
    split = Split.load(job.inputs["split"])
    return split.visible(Graph.load(job.inputs["graph"]), late=late), split


def visible_features(job: Job, split: Split, size: int) -> np.ndarray:
    features = read_arrays(job.inputs["features"] / "features.safetensors")["features"]
    return features[split.nodes[:size]]
