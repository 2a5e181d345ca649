from straynode.files import write_arrays
from straynode.research.protocol import split_nodes
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph


def main(job: Job) -> None:
    split, truth = split_nodes(load_graph(job), **job.settings)
    split.save(job.output)
    write_arrays(job.output / "truth.safetensors", vars(truth))
