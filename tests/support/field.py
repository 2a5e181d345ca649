"""Planted graphs as data frames with their own vectors, labelled by chance or as teams do."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from support.graphs import FILLER, KNOWN, planted_graph

from straynode import Detector
from straynode.encode.cosine import unit
from straynode.research.labellings import patches

BIASES = ("time", "length", "degree", "class", "patches")
DRIFT = 0.3


@dataclass(frozen=True)
class Sample:
    """`nodes` has an `embedding` column, and `truth` with each node's class."""

    nodes: pd.DataFrame
    edges: pd.DataFrame | None = None

    def fit(self, method="blend", **settings):
        return Detector(method, **settings).fit(
            self.nodes, self.edges, embedding_column="embedding"
        )

    def plus(self, *rows):
        return replace(self, nodes=pd.concat([self.nodes, *rows], ignore_index=True))

    def of(self, *classes, labelled=False):
        nodes = self.nodes
        return nodes[nodes["truth"].isin(classes) & ((nodes["label"] != "") == labelled)]

    def among(self, nodes):
        """With only these nodes, and the edges between them."""
        return Sample(nodes, self.edges[self.edges.isin(set(nodes["id"])).all(axis=1)])

    def shuffled(self, seed):
        """Other orders of the nodes, of the edges, and of each edge's ends."""
        edges = self.edges.sample(frac=1, random_state=seed)
        edges.iloc[::2] = edges.iloc[::2, ::-1].to_numpy()
        return Sample(self.nodes.sample(frac=1, random_state=seed), edges)


def sample(per_class=60, *, unknown=20, bias=None, share=0.4, seed=0, degree=6):
    """Three known classes and `unknown` nodes of a fourth. `share` of the known ones have labels.

    With a `bias`, the labels follow a trait. It shows in the vectors too, so that the unlabelled
    nodes of a class lie beside its labelled ones.
    """
    graph, features = planted_graph(per_class, 4, seed=seed, degree=degree)
    rng = np.random.default_rng([seed, 1])
    texts = [" ".join([text, *rng.choice(FILLER.split(), rng.integers(6))]) for text in graph.texts]
    known = np.flatnonzero(graph.labels < len(KNOWN))
    traits = {
        None: rng.random(len(graph)),
        "time": -graph.years,
        "length": np.array(list(map(len, texts))),
        "degree": graph.degrees,
    }
    wanted = round(share * len(known))
    if bias == "patches":
        shown = patches(graph, known, wanted, 15, rng)
    elif bias == "class":
        shown = known[rng.random(len(known)) < np.where(graph.labels[known] == 0, 0.8, 0.15)]
    else:
        shown = known[np.argsort(-traits[bias][known] + rng.random(len(known)) / 1e6)[:wanted]]
    is_shown = np.isin(np.arange(len(graph)), shown)
    if bias and bias != "class":
        features[~is_shown, -1] += DRIFT
    truth = np.array(graph.classes)[graph.labels]
    nodes = pd.DataFrame(
        {"id": graph.ids, "text": texts, "label": np.where(is_shown, truth, ""), "truth": truth}
        | {"year": graph.years.astype(int), "embedding": list(unit(features))}
    )
    edges = pd.DataFrame(np.array(graph.ids)[graph.edges], columns=["source", "target"])
    kept = np.union1d(known, np.flatnonzero(graph.labels >= len(KNOWN))[:unknown])
    return Sample(nodes, edges).among(nodes.iloc[kept])


def later(*classes, count=40, seed=50):
    """New nodes of these classes, from the distribution of a `sample` with no bias."""
    graph, features = planted_graph(count, 6, seed=seed)
    truth = np.array(graph.classes)[graph.labels]
    ids = [f"late {seed} {id_}" for id_ in graph.ids]
    nodes = pd.DataFrame({"id": ids, "text": graph.texts, "truth": truth, "label": ""})
    return nodes.assign(embedding=list(features))[nodes["truth"].isin(classes)]


def copies_of(nodes, count, *, near=False):
    """`count` unlabelled copies of each. A near one has a ticket's number, and a vector nearby."""
    copies = nodes.iloc[np.repeat(np.arange(len(nodes)), count)].reset_index(drop=True)
    copies = copies.assign(
        id=[f"copy {row} of {id_}" for row, id_ in enumerate(copies["id"])], label=""
    )
    if not near:
        return copies
    vectors = np.stack(copies["embedding"])
    vectors = unit(vectors + np.random.default_rng(0).normal(scale=0.02, size=vectors.shape))
    texts = [f"Re: {text.upper()} #{row}" for row, text in enumerate(copies["text"])]
    return copies.assign(text=texts, embedding=list(vectors))


def by_id(flags):
    return flags.set_index("id").sort_index()


def assert_same(left, right):
    """Tables of flags agree, but for the rounding of sums that were added up in another order."""
    pd.testing.assert_frame_equal(by_id(left), by_id(right), atol=1e-3)
