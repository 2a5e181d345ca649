from pathlib import Path

from straynode.graph.catalog import Download
from straynode.graph.download import retrieve
from straynode.store.job import Job


def main(job: Job) -> None:
    downloads = tuple(Download(**fields) for fields in job.settings["downloads"])
    mirror = job.context["mirror"]
    retrieve(downloads, job.output, Path(mirror) if mirror else None)
