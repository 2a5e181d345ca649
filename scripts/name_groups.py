from straynode.graph.classes import in_words
from straynode.project.detector.naming import name_groups
from straynode.project.detector.review import Review
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph
from straynode.workflow.jobs.llm import metered_llm


def main(job: Job) -> None:
    graph, review = load_graph(job), Review.load(job.inputs["review"])
    classes = in_words(graph.classes, job.settings["class_names"])
    with metered_llm(job) as llm:
        names = name_groups(
            llm, job.files["prompt"], graph, review.groups, classes, job.settings["domain"]
        )
    review.named(names).save(job.output)
