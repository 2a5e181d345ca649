"""Embeds every node's text with the frozen encoder."""

from straynode.jobs.encoder import embed
from straynode.jobs.graph import load_graph, save_features
from straynode.store.job import Job


def main(job: Job) -> None:
    features = embed(job, load_graph(job).texts)
    save_features(job, features)
