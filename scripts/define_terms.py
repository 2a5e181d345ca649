from straynode.files import write_json
from straynode.research.shift.questions import define_terms
from straynode.store.job import Job
from straynode.workflow.jobs.answers import asker_of
from straynode.workflow.jobs.graph import load_graph


def main(job: Job) -> None:
    asker = asker_of(job, classes=[])
    glossaries = define_terms(asker, load_graph(job).texts)
    write_json(job.output / "glossaries.json", glossaries)
    counts = {"answers": len(glossaries), "unnamed": glossaries.count([])}
    write_json(job.output / "usage.json", asker.llm.usage() | counts)
