"""Hides each known class in turn, and records how well it is found."""

from dataclasses import asdict

from straynode.detect.selfcheck import hide_each_class
from straynode.files import write_json
from straynode.jobs.flags import recipe_and_task
from straynode.store.job import Job


def main(job: Job) -> None:
    trials = hide_each_class(*recipe_and_task(job))
    write_json(job.output / "trials.json", [asdict(trial) for trial in trials])
