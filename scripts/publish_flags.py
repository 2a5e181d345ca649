"""Writes the review queue, its report and the saved detector."""

import pandas as pd

from straynode.detect.crossfit import Recipe, unpack_models
from straynode.detect.review import Review
from straynode.detect.saved import SavedDetector
from straynode.detect.selfcheck import Trial
from straynode.detect.spec import SUBFOLDER
from straynode.files import read_arrays, read_json, write_text
from straynode.graph.spec import TableOptions
from straynode.jobs.graph import load_features, load_graph
from straynode.jobs.reading import load_reading
from straynode.report.export import write_table
from straynode.report.queue import summary, write_groups
from straynode.report.queue_page import write_report
from straynode.store.job import Job


def main(job: Job) -> None:
    graph, features = load_graph(job), load_features(job)
    review = Review.load(job.inputs["review"])
    reading, checks, originals = load_reading(job)
    detector = SavedDetector(
        graph=graph,
        features=features,
        checks=checks,
        table=TableOptions(**job.settings["table"]),
        reading=reading,
        method=job.settings["method"],
        recipe=Recipe(**job.settings["recipe"]),
        models=unpack_models(read_arrays(job.inputs["folds"] / "models.safetensors")),
        verdicts=pd.read_parquet(job.inputs["folds"] / "verdicts.parquet"),
        rate=review.rate,
        groups=review.groups,
        originals=originals,
    )
    detector.save(job.output / SUBFOLDER)
    write_table(review.flags, job.output / "flags.csv")
    write_table(review.flags, job.output / "flags.parquet")
    write_groups(review, job.output / "groups.csv")
    notes = "".join(f"{note}\n" for note in checks["notes"])
    write_text(job.output / "summary.txt", notes + summary(review, "unlabelled"))
    trials = [Trial(**fields) for fields in read_json(job.inputs["trials"] / "trials.json")]
    write_report(job.output / "report.html", detector, review, trials, job.files["template"])
