"""A job's inputs as the whole graph, with every label, that folds are cut from."""

from dataclasses import replace

import numpy as np

from straynode.detect.algorithm import Algorithm
from straynode.detect.folds import NO_NODES
from straynode.detect.task import Task
from straynode.graph.split import Split
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features, load_graph
from straynode.workflow.jobs.task import load_exposure


def anchors_of(job: Job) -> np.ndarray:
    return Split.load(job.inputs["anchors"]).train if "anchors" in job.inputs else NO_NODES


def algorithm_and_task(job: Job) -> tuple[Algorithm, Task]:
    """A user's outliers, the input `examples`, go after an LLM's if there are both."""
    outliers = load_exposure(job) if "outliers" in job.inputs else None
    if outliers and "examples" in job.inputs:
        more = load_exposure(replace(job, inputs={"outliers": job.inputs["examples"]}))
        outliers = replace(
            outliers,
            texts=outliers.texts + more.texts,
            categories=outliers.categories + more.categories,
            features=np.concatenate([outliers.features, more.features]),
        )
    algorithm = Algorithm(**job.settings["algorithm"])
    return algorithm, algorithm.task(load_graph(job), load_features(job), outliers)
