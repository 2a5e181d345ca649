"""A job's inputs as the task that a detector is given."""

from straynode.detect.task import Outliers, Task
from straynode.files import read_arrays, read_json
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features
from straynode.workflow.jobs.split import visible_features, visible_graph


def load_task(job: Job, *, late: bool = False) -> Task:
    graph, split = visible_graph(job, late=late)
    return Task(
        graph=graph,
        features=visible_features(job, split, len(graph)),
        train=split.train,
        validation=split.validation,
        seed=job.settings["seed"],
        network=job.settings["network"],
        exposure=split.exposure if job.settings.get("exposure") else split.exposure[:0],
        outliers=outliers_of(job) if "outliers" in job.inputs else None,
    )


def outliers_of(job: Job, role: str = "outliers") -> Outliers:
    rows = read_json(job.inputs[role] / "outliers.json")
    edges = read_arrays(job.inputs["edges"] / "edges.safetensors") if "edges" in job.inputs else {}
    return Outliers(
        texts=[row["text"] for row in rows],
        categories=[row["category"] for row in rows],
        features=load_features(job, role),
        **edges,
    )
