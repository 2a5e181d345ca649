from functools import partial

from straynode.encode.names import name_similarity
from straynode.files import read_json, write_json
from straynode.graph.classes import in_words
from straynode.store.job import Job
from straynode.workflow.jobs.encoder import embed


def main(job: Job) -> None:
    named = read_json(job.inputs["categories"] / "categories.json")
    rows = [
        {"known": known, "category": category}
        for known, categories in zip(named["classes"], named["categories"], strict=True)
        for category in categories
    ]
    classes = read_json(job.inputs["graph"] / "classes.json")
    others = [name for name in classes if name not in job.settings["known"]]
    held_out = in_words(others, job.settings["class_names"])
    similarities = name_similarity([row["category"] for row in rows], held_out, partial(embed, job))
    for row, similarity in zip(rows, similarities, strict=True):
        row |= {"held_out": held_out[similarity.argmax()], "similarity": float(similarity.max())}
    write_json(job.output / "resemblance.json", rows)
