"""Writes the review queue, its report and the saved detector."""

from straynode.detect.fitting import Fitted
from straynode.detect.review import Review
from straynode.detect.saved import SavedDetector
from straynode.detect.selfcheck import Trial
from straynode.detect.spec import SUBFOLDER
from straynode.files import read_json, write_text
from straynode.graph.spec import TableOptions
from straynode.jobs.flags import anchors_of, recipe_and_task
from straynode.jobs.reading import load_reading
from straynode.report.export import write_table
from straynode.report.queue import summary, write_groups
from straynode.report.queue_page import write_report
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
    write_table(review.flags, job.output / "flags.csv")
    write_table(review.flags, job.output / "flags.parquet")
    write_groups(review, job.output / "groups.csv")
    write_text(job.output / "summary.txt", summary(review, "unlabelled", checks["notes"]))
    trials = [Trial(**fields) for fields in read_json(job.inputs["trials"] / "trials.json")]
    write_report(job.output / "report.html", detector, review, trials, job.files["template"])
