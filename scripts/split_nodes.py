"""Chooses the labelled nodes and the test nodes."""

from straynode.files import write_arrays
from straynode.graph.split import split_nodes
from straynode.jobs.graph import load_graph
from straynode.store.job import Job


def main(job: Job) -> None:
    split, truth = split_nodes(load_graph(job), **job.settings)
    split.save(job.output)
    write_arrays(job.output / "truth.safetensors", vars(truth))
