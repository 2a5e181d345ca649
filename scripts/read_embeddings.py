from straynode.encode.own import read_vectors
from straynode.graph.spec import TableOptions
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph, save_features


def main(job: Job) -> None:
    options = TableOptions.model_validate(job.settings["options"])
    ids, column = load_graph(job).ids, job.settings["column"]
    save_features(job, read_vectors(job.files["embeddings"], ids, options, column))
