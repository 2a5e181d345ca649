import numpy as np

from straynode.files import read_arrays, write_arrays
from straynode.outliers.embedding import embed_tuned
from straynode.outliers.model import load_outliers
from straynode.outliers.spec import TuningSpec
from straynode.store.job import Job
from straynode.workflow.jobs.split import visible_graph


def main(job: Job) -> None:
    graph, _ = visible_graph(job)
    outliers = load_outliers(job.inputs["outliers"])
    pairs = read_arrays(job.inputs["candidates"] / "pairs.safetensors")
    rated = np.array([node for outlier in outliers for node in outlier.shown], np.int64)
    if "ratings" in job.inputs:
        rated = read_arrays(job.inputs["ratings"] / "ratings.safetensors")["ratings"][:, :2]
    nodes = np.union1d(np.vstack(list(pairs.values())), rated)
    texts = graph.texts + [outlier.text for outlier in outliers]
    embeddings = embed_tuned(
        TuningSpec.model_validate(job.context["tuning"]),
        job.inputs["encoder"] / "adapter" if "encoder" in job.inputs else None,
        [texts[node] for node in nodes],
    )
    write_arrays(job.output / "embeddings.safetensors", {"nodes": nodes, "embeddings": embeddings})
