import numpy as np

from straynode.detect.folds import NO_NODES, choose_anchors
from straynode.graph.model import UNLABELLED
from straynode.graph.split import Split
from straynode.store.job import Job
from straynode.workflow.jobs.graph import load_graph


def main(job: Job) -> None:
    graph = load_graph(job)
    anchors = choose_anchors(graph.labels, **job.settings)
    # The outliers' stages see no other label, so any other node can be held out.
    labels = np.full(len(graph), UNLABELLED)
    labels[anchors] = graph.labels[anchors]
    nodes = np.arange(len(graph))
    Split(graph.classes, nodes, len(graph), labels, anchors, NO_NODES, NO_NODES).save(job.output)
