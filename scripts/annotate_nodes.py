from functools import partial

import numpy as np

from straynode.research.shift.answers import labels_of
from straynode.research.shift.questions import annotate
from straynode.research.shift.task import NO_CLASS
from straynode.store.job import Job
from straynode.workflow.jobs.annotator import load_annotator
from straynode.workflow.jobs.answers import obtain_answers
from straynode.workflow.jobs.shift import load_shift_task, save_prediction


def main(job: Job) -> None:
    if task := load_shift_task(job):
        graph, method, annotator = task.graph, job.settings["method"], load_annotator(job, task)
        answers = obtain_answers(
            job,
            graph,
            partial(annotator.choose, method, annotator.settings[f"{method}_selection"]),
            lambda asker, nodes: annotate(asker, [graph.texts[node] for node in nodes]),
        )
        logits = annotator.logits(method, answers)
        predicted = np.full(len(graph), NO_CLASS) if logits is None else logits.argmax(axis=1)
        save_prediction(job, predicted=predicted, annotations=labels_of(answers, len(graph)))
