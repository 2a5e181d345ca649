"""Classifies every node with `multiview`."""

from straynode.jobs.graph import load_features
from straynode.jobs.shift import classifier_logits, load_task, save_prediction
from straynode.shift.multiview import classify
from straynode.store.job import Job


def main(job: Job) -> None:
    if task := load_task(job):
        adapted = job.settings["adapted"]
        probabilities = classify(task, load_features(job), classifier_logits(job), adapted=adapted)
        save_prediction(job, predicted=probabilities.argmax(axis=1))
