from straynode.files import write_json
from straynode.research.shift.answers import load_answers
from straynode.research.shift.study import study
from straynode.store.job import Job
from straynode.workflow.jobs.annotator import load_annotator
from straynode.workflow.jobs.graph import load_graph
from straynode.workflow.jobs.shift import classifier_logits, load_shift_task


def main(job: Job) -> None:
    rows: list[dict] = []
    if task := load_shift_task(job):
        rows += study(
            load_annotator(job, task),
            truth=load_graph(job).labels,
            pretrained=classifier_logits(job).argmax(axis=1),
            recorded=load_answers(job.inputs["answers"]) if "answers" in job.inputs else None,
            **job.settings["study"],
        )
    write_json(job.output / "study.json", rows)
