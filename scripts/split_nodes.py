"""Chooses the labelled nodes and the test nodes."""

from straynode.files import write_arrays
from straynode.graph.model import Graph
from straynode.graph.split import split_nodes
from straynode.store.job import Job


def main(job: Job) -> None:
    split, truth = split_nodes(Graph.load(job.inputs["graph"]), **job.settings)
    split.save(job.output)
    write_arrays(job.output / "truth.safetensors", vars(truth))
