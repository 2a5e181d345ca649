"""Builds the features that `multiview` reads."""

from straynode.files import write_arrays
from straynode.jobs.graph import load_features, load_graph
from straynode.shift.multiview_features import multiview_features
from straynode.store.job import Job


def main(job: Job) -> None:
    features = multiview_features(load_graph(job), load_features(job))
    write_arrays(job.output / "features.safetensors", {"features": features})
