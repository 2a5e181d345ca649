"""Asks the LLM to describe every node's technical terms (KEA)."""

from straynode.files import write_json
from straynode.graph.model import Graph
from straynode.jobs.answers import asker_of
from straynode.shift.questions import define_terms
from straynode.store.job import Job


def main(job: Job) -> None:
    asker = asker_of(job, classes=[])
    glossaries = define_terms(asker, Graph.load(job.inputs["graph"]).texts)
    write_json(job.output / "glossaries.json", glossaries)
    counts = {"answers": len(glossaries), "unnamed": glossaries.count([])}
    write_json(job.output / "usage.json", asker.llm.usage() | counts)
