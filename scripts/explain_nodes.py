import numpy as np

from straynode.research.shift.answers import save_answers
from straynode.research.shift.questions import explain
from straynode.store.job import Job
from straynode.workflow.jobs.answers import obtain_answers
from straynode.workflow.jobs.graph import load_graph


def main(job: Job) -> None:
    graph = load_graph(job)
    answers = obtain_answers(
        job, graph, lambda _: np.arange(len(graph)), lambda asker, _: explain(asker, graph.texts)
    )
    save_answers(job.output, answers, len(graph))
