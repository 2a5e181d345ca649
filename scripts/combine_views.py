from straynode.research.shift.multiview_features import multiview_features
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_features, load_graph, save_features


def main(job: Job) -> None:
    features = multiview_features(load_graph(job), load_features(job))
    save_features(job, features)
