"""A graph as an engineer has it, partly labelled; and a detector whose scores are easy to check.

The module is that detector: a node's score is its distance to the nearest class mean.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from support.graphs import KNOWN, planted_graph

from straynode.detect.algorithm import Algorithm
from straynode.detect.task import Scores

NEAREST_MEAN = Algorithm(__name__, __name__)
BLEND = Algorithm("straynode.detect.methods.blend", "straynode.detect.methods.blend")


def fit(task):
    labels = task.graph.labels
    means = [task.features[labels == index].mean(axis=0) for index in range(labels.max() + 1)]
    return {"means": np.array(means)}


def score(state, task):
    distances = np.linalg.norm(task.features[:, None] - state["means"], axis=2)
    signals = {"distance": distances.min(axis=1), "nothing": np.zeros(len(distances))}
    return Scores(distances.min(axis=1), distances.argmin(axis=1), signals)


def partly_labelled(per_class=60, share=0.4, seed=0):
    """A graph with labels on `share` of three classes, its features, and every node's class."""
    graph, features = planted_graph(per_class, seed=seed)
    shown = (graph.labels < len(KNOWN)) & (np.random.default_rng(seed).random(len(graph)) < share)
    partly = replace(graph, labels=np.where(shown, graph.labels, -1), classes=KNOWN, years=None)
    return partly, features, np.array(graph.classes)[graph.labels]


def tables(new=40):
    """Nodes and edges, then the last `new` nodes and their edges. `truth` is each node's class."""
    graph, _, truth = partly_labelled()
    label = np.where(graph.labels >= 0, truth, "")
    nodes = pd.DataFrame({"id": graph.ids, "text": graph.texts, "label": label, "truth": truth})
    edges = pd.DataFrame(np.array(graph.ids)[graph.edges], columns=["source", "target"])
    late = (graph.edges >= len(graph) - new).any(axis=1)
    return nodes[:-new].copy(), edges[~late], nodes[-new:].drop(columns="label"), edges[late]


def shares_flagged(flags, nodes):
    """Of the known and of the unknown nodes among `flags`."""
    known = nodes.set_index("id")["truth"][flags["id"]].isin(KNOWN).to_numpy()
    return flags["flagged"][known].mean(), flags["flagged"][~known].mean()
