from straynode.research.shift.multiview import classify
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features
from straynode.workflow.jobs.shift import classifier_logits, load_shift_task, save_prediction


def main(job: Job) -> None:
    if task := load_shift_task(job):
        adapted = job.settings["adapted"]
        probabilities = classify(task, load_features(job), classifier_logits(job), adapted=adapted)
        save_prediction(job, predicted=probabilities.argmax(axis=1))
