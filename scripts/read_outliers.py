"""Reads and embeds a user's example outliers."""

from straynode.files import write_json
from straynode.graph.spec import TableOptions
from straynode.graph.tables import read_outliers
from straynode.jobs.encoder import embed
from straynode.jobs.graph import save_features
from straynode.store.job import Job


def main(job: Job) -> None:
    options = TableOptions.model_validate(job.settings["options"])
    texts, categories = read_outliers(job.files["outliers"], options)
    rows = [{"category": name, "text": text} for name, text in zip(categories, texts, strict=True)]
    write_json(job.output / "outliers.json", rows)
    save_features(job, embed(job, texts))
