from functools import partial

from straynode.files import read_json, write_json
from straynode.graph.classes import in_words
from straynode.outliers.categories import name_categories
from straynode.store.job import Job
from straynode.workflow.jobs.encoder import embed
from straynode.workflow.jobs.llm import metered_llm


def main(job: Job) -> None:
    settings = job.settings
    known = settings["known"] or read_json(job.inputs["graph"] / "classes.json")
    classes = in_words(known, settings["class_names"])
    with metered_llm(job) as llm:
        kept, dropped = name_categories(
            llm,
            job.files["prompt"],
            partial(embed, job),
            classes,
            settings["domain"],
            count=settings["categories_per_class"],
            hard=settings["hard"],
        )
    for name, names in zip(classes, kept, strict=True):
        print(f"{name}: {'; '.join(names) or 'no category'}")
    result = {"classes": classes, "categories": kept, "dropped": dropped}
    write_json(job.output / "categories.json", result)
