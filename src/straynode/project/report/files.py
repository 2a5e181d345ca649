"""Writes the files that `straynode detect` leaves for people to read."""

from pathlib import Path

from straynode.files import write_text
from straynode.project.detector.review import Review
from straynode.project.detector.saved import SavedDetector
from straynode.project.detector.selfcheck import Trial
from straynode.project.report.page import write_report
from straynode.project.report.queue import summary, write_groups
from straynode.report.export import write_table
from straynode.report.page import TEMPLATE


def write_queue_files(
    folder: Path,
    detector: SavedDetector,
    review: Review,
    trials: list[Trial],
    template: Path = TEMPLATE,
) -> None:
    """They are those of `detect.spec.PUBLISHED`."""
    write_table(review.flags, folder / "flags.csv")
    write_table(review.flags, folder / "flags.parquet")
    write_groups(review, folder / "groups.csv")
    notes = detector.checks.get("notes", [])
    write_text(folder / "summary.txt", summary(review, "unlabelled", notes))
    write_report(folder / "report.html", detector, review, trials, template)
