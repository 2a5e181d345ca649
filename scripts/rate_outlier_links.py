from straynode.files import write_arrays
from straynode.outliers.model import load_outliers
from straynode.outliers.strengths import earlier_neighbours, one_per_pair, rate
from straynode.store.job import Job
from straynode.workflow.jobs.encoder import embed
from straynode.workflow.jobs.llm import metered_llm


def main(job: Job) -> None:
    settings = job.settings
    outliers = load_outliers(job.inputs["outliers"])
    vectors = embed(job, [f"{outlier.text}; {outlier.category}" for outlier in outliers])
    questions = earlier_neighbours(vectors, settings["neighbours"])
    if settings["one_call_per_pair"]:
        questions = one_per_pair(questions)
    texts = [outlier.text for outlier in outliers]
    with metered_llm(job) as llm:
        ratings = rate(
            llm, job.files["prompt"], texts, questions, settings["domain"], settings["words"]
        )
    write_arrays(job.output / "ratings.safetensors", {"ratings": ratings})
