"""A job's inputs as the whole graph, with every label, that folds are cut from."""

from dataclasses import replace

import numpy as np

from straynode.detect.folds import NO_NODES
from straynode.detect.recipe import Recipe
from straynode.detect.task import Task
from straynode.graph.split import Split
from straynode.jobs.graph import load_features, load_graph
from straynode.jobs.task import load_outliers
from straynode.store.job import Job


def anchors_of(job: Job) -> np.ndarray:
    return Split.load(job.inputs["anchors"]).train if "anchors" in job.inputs else NO_NODES


def recipe_and_task(job: Job) -> tuple[Recipe, Task]:
    """A user's outliers, the input `examples`, go after an LLM's if there are both."""
    outliers = load_outliers(job) if "outliers" in job.inputs else None
    if outliers and "examples" in job.inputs:
        more = load_outliers(replace(job, inputs={"outliers": job.inputs["examples"]}))
        outliers = replace(
            outliers,
            texts=outliers.texts + more.texts,
            categories=outliers.categories + more.categories,
            features=np.concatenate([outliers.features, more.features]),
        )
    recipe = Recipe(**job.settings["recipe"])
    return recipe, recipe.task(load_graph(job), load_features(job), outliers)
