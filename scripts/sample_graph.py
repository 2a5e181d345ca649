"""Cuts a graph down to a sample of its nodes."""

from straynode.graph.model import Graph
from straynode.graph.shifts import sample_graph
from straynode.store.job import Job


def main(job: Job) -> None:
    sample_graph(Graph.load(job.inputs["graph"]), job.settings["nodes"]).save(job.output)
