"""Embeds every node's text with the frozen encoder."""

from straynode.files import write_arrays
from straynode.graph.model import Graph
from straynode.jobs.encoder import embed
from straynode.store.job import Job


def main(job: Job) -> None:
    features = embed(job, Graph.load(job.inputs["graph"]).texts)
    write_arrays(job.output / "features.safetensors", {"features": features})
