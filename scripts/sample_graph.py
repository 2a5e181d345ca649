from straynode.research.shifts import sample_graph
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph


def main(job: Job) -> None:
    sample_graph(load_graph(job), job.settings["nodes"]).save(job.output)
