"""Builds the features that `multiview` reads."""

from straynode.files import write_arrays
from straynode.graph.model import Graph
from straynode.jobs.shift import load_features
from straynode.shift.multiview_features import multiview_features
from straynode.store.job import Job


def main(job: Job) -> None:
    features = multiview_features(Graph.load(job.inputs["graph"]), load_features(job))
    write_arrays(job.output / "features.safetensors", {"features": features})
