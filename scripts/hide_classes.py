from straynode.project.detector.selfcheck import hide_each_class, save_trials
from straynode.store.job import Job
from straynode.workflow.jobs.flags import algorithm_and_task


def main(job: Job) -> None:
    save_trials(job.output, hide_each_class(*algorithm_and_task(job)))
