"""Writes the review queue, its report and the saved detector."""

from straynode.detect.fitting import Fitted
from straynode.detect.review import Review
from straynode.detect.saved import SavedDetector
from straynode.detect.selfcheck import load_trials
from straynode.detect.spec import SUBFOLDER
from straynode.graph.spec import TableOptions
from straynode.jobs.flags import anchors_of, recipe_and_task
from straynode.jobs.reading import load_reading
from straynode.report.queue_files import write_queue_files
from straynode.store.job import Job


def main(job: Job) -> None:
    recipe, whole = recipe_and_task(job)
    review = Review.load(job.inputs["review"])
    reading, checks, originals = load_reading(job)
    detector = SavedDetector(
        graph=whole.graph,
        features=whole.features,
        checks=checks,
        table=TableOptions(**job.settings["table"]),
        reading=reading,
        method=job.settings["method"],
        recipe=recipe,
        fitted=Fitted.load(job.inputs["folds"]),
        outliers=whole.outliers,
        anchors=anchors_of(job),
        rate=review.rate,
        groups=review.groups,
        originals=originals,
    )
    detector.save(job.output / SUBFOLDER)
    trials = load_trials(job.inputs["trials"])
    write_queue_files(job.output, detector, review, trials, job.files["template"])
