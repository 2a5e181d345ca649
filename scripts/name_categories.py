"""Asks the LLM for categories near each known class."""

from functools import partial

from straynode.files import write_json
from straynode.outliers.categories import name_categories
from straynode.store.job import Job
from straynode.workflow.jobs.encoder import embed
from straynode.workflow.jobs.llm import metered_llm


def main(job: Job) -> None:
    settings = job.settings
    with metered_llm(job) as llm:
        kept, dropped = name_categories(
            llm,
            job.files["prompt"],
            partial(embed, job),
            settings["classes"],
            settings["domain"],
            count=settings["count"],
            hard=settings["hard"],
        )
    for known, names in zip(settings["classes"], kept, strict=True):
        print(f"{known}: {'; '.join(names) or 'no category'}")
    result = {"classes": settings["classes"], "categories": kept, "dropped": dropped}
    write_json(job.output / "categories.json", result)
