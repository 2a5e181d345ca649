"""Asks the LLM for every node's classes and its reasons (TAPE)."""

import numpy as np

from straynode.graph.model import Graph
from straynode.jobs.answers import obtain_answers
from straynode.shift.answers import save_answers
from straynode.shift.questions import explain
from straynode.store.job import Job


def main(job: Job) -> None:
    graph = Graph.load(job.inputs["graph"])
    answers = obtain_answers(
        job, graph, lambda _: np.arange(len(graph)), lambda asker, _: explain(asker, graph.texts)
    )
    save_answers(job.output, answers, len(graph))
