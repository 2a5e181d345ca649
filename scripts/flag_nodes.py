"""Flags nodes at the asked rate, explains each flag and groups them."""

import pandas as pd

from straynode.detect.review import review
from straynode.detect.spec import Rate
from straynode.jobs.graph import load_features, load_graph
from straynode.store.job import Job


def main(job: Job) -> None:
    verdicts = pd.read_parquet(job.inputs["folds"] / "verdicts.parquet")
    rate = Rate(**job.settings["rate"])
    queue = review(load_graph(job), load_features(job), verdicts, rate, job.settings["seed"])
    queue.save(job.output)
