import importlib

from straynode.store.job import Job


def main(job: Job) -> None:
    source = importlib.import_module(job.settings["module"])
    source.build(job.inputs.get("downloads")).save(job.output)
