"""Finds the held-out class that each generated category is most like. No detector reads this."""

from straynode.files import read_json, write_json
from straynode.jobs.encoder import embed
from straynode.store.job import Job


def main(job: Job) -> None:
    named = read_json(job.inputs["categories"] / "categories.json")
    rows = [
        {"known": known, "category": category}
        for known, categories in zip(named["classes"], named["categories"], strict=True)
        for category in categories
    ]
    held_out = [
        job.settings["class_names"].get(name, name.replace("_", " "))
        for name in read_json(job.inputs["graph"] / "classes.json")
        if name not in job.settings["known"]
    ]
    vectors = embed(job, [name.lower() for name in [*(row["category"] for row in rows), *held_out]])
    similarities = vectors[: len(rows)] @ vectors[len(rows) :].T
    for row, similarity in zip(rows, similarities, strict=True):
        row |= {"held_out": held_out[similarity.argmax()], "similarity": float(similarity.max())}
    write_json(job.output / "resemblance.json", rows)
