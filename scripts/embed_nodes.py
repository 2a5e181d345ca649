"""Embeds every node's text with the frozen encoder."""

from straynode.files import write_arrays
from straynode.jobs.encoder import embed
from straynode.jobs.graph import load_graph
from straynode.store.job import Job


def main(job: Job) -> None:
    features = embed(job, load_graph(job).texts)
    write_arrays(job.output / "features.safetensors", {"features": features})
