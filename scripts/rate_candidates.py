from straynode.files import read_arrays, write_arrays
from straynode.outliers.model import load_outliers
from straynode.outliers.strengths import rate
from straynode.store.job import Job
from straynode.workflow.jobs.llm import metered_llm
from straynode.workflow.jobs.split import visible_graph


def main(job: Job) -> None:
    graph, _ = visible_graph(job)
    texts = graph.texts + [outlier.text for outlier in load_outliers(job.inputs["outliers"])]
    pairs = read_arrays(job.inputs["candidates"] / "pairs.safetensors")["candidates"]
    questions = [(outlier, [other]) for outlier, other in pairs.tolist()]
    with metered_llm(job) as llm:
        ratings = rate(
            llm,
            job.files["prompt"],
            texts,
            questions,
            job.settings["domain"],
            job.settings["words"],
        )
    write_arrays(job.output / "ratings.safetensors", {"ratings": ratings})
