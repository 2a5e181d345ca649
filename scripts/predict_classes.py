"""Asks the LLM for the class of each test node."""

from straynode.jobs.answers import obtain_answers
from straynode.jobs.shift import load_task, save_prediction
from straynode.shift.answers import labels_of
from straynode.shift.predictors import predict
from straynode.store.job import Job


def main(job: Job) -> None:
    if task := load_task(job):
        answers = obtain_answers(
            job,
            task.graph,
            lambda covered: task.test_nodes(job.settings["sample"], covered),
            lambda asker, nodes: predict(asker, task, nodes, **job.settings["prompt"]),
        )
        save_prediction(job, predicted=labels_of(answers, len(task.graph)))
