"""Cuts a graph down to a sample of its nodes."""

from straynode.graph.shifts import sample_graph
from straynode.jobs.graph import load_graph
from straynode.store.job import Job


def main(job: Job) -> None:
    sample_graph(load_graph(job), job.settings["nodes"]).save(job.output)
