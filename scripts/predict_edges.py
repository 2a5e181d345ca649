import numpy as np

from straynode.files import read_arrays, write_arrays, write_json
from straynode.outliers.candidates import without
from straynode.outliers.completion import all_ratings, complete_edges
from straynode.outliers.distillation import score_candidates
from straynode.outliers.model import load_outliers
from straynode.store.job import Job
from straynode.workflow.jobs.split import visible_graph


def main(job: Job) -> None:
    graph, _ = visible_graph(job)
    eta = job.settings["eta"]
    outliers = load_outliers(job.inputs["outliers"])
    rater = "ratings" if "ratings" in job.inputs else "strengths"
    ratings = read_arrays(job.inputs[rater] / "ratings.safetensors")["ratings"]
    if rater == "strengths":
        ratings = all_ratings(outliers, ratings, len(graph))

    proposed = np.empty((0, 2), np.int64)
    predictors: dict[str, object] = {}
    if "embeddings" in job.inputs:
        pairs = read_arrays(job.inputs["candidates"] / "pairs.safetensors")
        candidates = without(pairs["candidates"], ratings)
        likelihood, predictors = score_candidates(
            **read_arrays(job.inputs["embeddings"] / "embeddings.safetensors"),
            ratings=ratings,
            distant=pairs["distant"],
            candidates=candidates,
            graph_size=len(graph),
            eta=eta,
            seed=job.settings["seed"],
        )
        proposed = candidates[np.argsort(-likelihood, kind="stable")[: (likelihood > 0.5).sum()]]
    elif "verdicts" in job.inputs:
        rated = without(
            read_arrays(job.inputs["verdicts"] / "ratings.safetensors")["ratings"], ratings
        )
        proposed = rated[np.argsort(-rated[:, 2], kind="stable")[: (rated[:, 2] >= eta).sum()], :2]

    edges, report = complete_edges(graph, outliers, ratings, proposed, eta)
    print(
        f"{report['llm_links']} links from the ratings, {report['added_links']} added.",
        *report["notes"],
    )
    write_arrays(job.output / "edges.safetensors", {"edges": edges})
    write_json(job.output / "edges.json", report | {"predictors": predictors})
