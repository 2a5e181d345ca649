"""Fits and calibrates the detector: findings on the unlabelled nodes, and models for new ones."""

from straynode.detect.fitting import fit_detector
from straynode.jobs.flags import anchors_of, recipe_and_task
from straynode.store.job import Job


def main(job: Job) -> None:
    recipe, whole = recipe_and_task(job)
    fitted = fit_detector(recipe, whole, held_out=job.settings["held_out"], anchors=anchors_of(job))
    fitted.save(job.output)
