from straynode.research.shift.answers import labels_of
from straynode.research.shift.predictors import predict
from straynode.store.job import Job
from straynode.workflow.jobs.answers import obtain_answers
from straynode.workflow.jobs.shift import load_shift_task, save_prediction


def main(job: Job) -> None:
    if task := load_shift_task(job):
        answers = obtain_answers(
            job,
            task.graph,
            lambda covered: task.test_nodes(job.settings["sample"], covered),
            lambda asker, nodes: predict(asker, task, nodes, **job.settings["prompt"]),
        )
        save_prediction(job, predicted=labels_of(answers, len(task.graph)))
