"""A job's inputs as the whole graph, with every label, that folds are cut from."""

from dataclasses import replace

import numpy as np

from straynode.detect.algorithm import Algorithm
from straynode.detect.folds import NO_NODES
from straynode.detect.task import Task
from straynode.graph.split import Split
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features, load_graph
from straynode.workflow.jobs.task import outliers_of


def anchors_of(job: Job) -> np.ndarray:
    return Split.load(job.inputs["anchors"]).train if "anchors" in job.inputs else NO_NODES


def algorithm_and_task(job: Job) -> tuple[Algorithm, Task]:
    """A user's outliers, the input `examples`, go after an LLM's if there are both."""
    given = [outliers_of(job, role) for role in ("outliers", "examples") if role in job.inputs]
    outliers = given[0] if given else None
    if len(given) > 1:
        outliers = replace(
            given[0],
            texts=given[0].texts + given[1].texts,
            categories=given[0].categories + given[1].categories,
            features=np.concatenate([item.features for item in given]),
        )
    algorithm = Algorithm(**job.settings["algorithm"])
    return algorithm, algorithm.task(load_graph(job), load_features(job), outliers)
