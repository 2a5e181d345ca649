"""Hides each known class in turn, and records how well it is found."""

from straynode.detect.selfcheck import hide_each_class, save_trials
from straynode.jobs.flags import recipe_and_task
from straynode.store.job import Job


def main(job: Job) -> None:
    save_trials(job.output, hide_each_class(*recipe_and_task(job)))
