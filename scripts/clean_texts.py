from straynode.files import read_json, write_json
from straynode.project.detector.cleaning import (
    changed_texts,
    clean_graph,
    suited_encoder,
    with_checks,
)
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph


def main(job: Job) -> None:
    raw = load_graph(job)
    graph, checks, cleaner = clean_graph(raw, read_json(job.inputs["graph"] / "checks.json"))
    encoder = {}
    if job.settings["choose_encoder"]:
        encoder["model"], choice = suited_encoder(graph.texts)
        checks = with_checks(checks, choice)
    graph.save(job.output)
    write_json(job.output / "checks.json", checks)
    write_json(job.output / "cleaner.json", cleaner.to_json())
    write_json(job.output / "encoder.json", encoder)
    write_json(job.output / "originals.json", changed_texts(raw, graph), indent=None)
