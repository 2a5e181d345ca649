"""Varies the annotators' selection and the accuracy of their labels, using the true test labels."""

from straynode.files import write_json
from straynode.jobs.annotator import load_annotator
from straynode.jobs.graph import load_graph
from straynode.jobs.shift import classifier_logits, load_task
from straynode.shift.answers import load_answers
from straynode.shift.study import study
from straynode.store.job import Job


def main(job: Job) -> None:
    rows: list[dict] = []
    if task := load_task(job):
        rows += study(
            load_annotator(job, task),
            truth=load_graph(job).labels,
            pretrained=classifier_logits(job).argmax(axis=1),
            recorded=load_answers(job.inputs["answers"]) if "answers" in job.inputs else None,
            **job.settings["study"],
        )
    write_json(job.output / "study.json", rows)
