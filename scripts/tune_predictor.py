import numpy as np

from straynode.files import write_json
from straynode.research.shift.instructglm import tune_and_predict
from straynode.research.shift.task import NOT_ASKED, shown_classes
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features
from straynode.workflow.jobs.shift import load_shift_task, save_prediction


def main(job: Job) -> None:
    if task := load_shift_task(job):
        nodes = task.test_nodes(job.settings["sample"])
        predicted = np.full(len(task.graph), NOT_ASKED)
        predicted[nodes], losses = tune_and_predict(
            task,
            load_features(job),
            nodes,
            job.context["instructglm"],
            job.files["prompt"],
            job.settings["domain"],
            shown_classes(task.graph.classes, job.settings["class_names"]),
        )
        save_prediction(job, predicted=predicted)
        write_json(job.output / "losses.json", losses)
