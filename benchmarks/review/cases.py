"""Fully labelled data sets, cut down to what a team would have."""

import json
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from straynode import Detector, Project
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts
from straynode.graph.catalog import CATALOG
from straynode.graph.model import UNLABELLED, Graph
from straynode.graph.tables import read_graph
from straynode.research.protocol import split_nodes

KNOWN = {
    **{name: list(source.known) for name, source in CATALOG.items()},
    "wikispeedia": ["Science", "Geography", "People", "Everyday life"],
}
MOST_KNOWN_IN_A_TABLE = 6_000
DISCOVERY_KNOWN, DISCOVERY_LABELLED = 0.75, 0.1


@dataclass(frozen=True)
class Case:
    """`given` holds each node's label or "", and `truth` its class."""

    graph: Graph
    given: np.ndarray
    truth: np.ndarray
    cache: Path

    @property
    def is_new(self) -> np.ndarray:
        return ~np.isin(self.truth, self.given)

    def vectors(self) -> np.ndarray:
        return embed_texts(self.graph.texts, EncoderSpec(), self.cache)

    def detector(self) -> Detector:
        graph = self.graph
        nodes = pd.DataFrame({"id": graph.ids, "text": graph.texts, "label": self.given})
        edges = pd.DataFrame(np.array(graph.ids)[graph.edges], columns=["source", "target"])
        return Detector(cache=self.cache).fit(nodes, edges if len(edges) else None)

    def project(self, folder: Path) -> Project:
        self.detector().save(folder / "detector")
        return Project(folder)

    def places(self, ids: pd.Series) -> np.ndarray:
        return pd.Index(self.graph.ids).get_indexer(ids)

    def answers(self, nodes: np.ndarray) -> dict[str, str]:
        """A truthful reviewer's verdicts."""
        return {self.graph.ids[node]: str(self.truth[node]) for node in nodes}


@dataclass(frozen=True)
class Data:
    """`folder` holds a folder for each set, with nodes.csv and any edges.csv."""

    folder: Path
    cache: Path

    def field(self, name: str, labelling: str, seed: int) -> Case:
        """Rare new classes, beside known ones that are labelled in the given way."""
        graph = _read(self.folder / name)
        is_table = not len(graph.edges) and graph.years is None
        split = split_nodes(
            graph,
            [known for known in graph.classes if known.replace("_", " ") in KNOWN.get(name, [])],
            regime="rare",
            labelling=labelling,
            seed=seed,
            most_known=MOST_KNOWN_IN_A_TABLE if is_table else None,
        )[0]
        return self._case(graph, split.nodes, split.nodes[split.labels != UNLABELLED], seed)

    def unlabelled(self, name: str, seed: int) -> Case:
        graph = _read(self.folder / name)
        return self._case(graph, np.arange(len(graph)), np.empty(0, int), seed)

    def discovery(self, name: str, seed: int) -> tuple[Case, set[str]]:
        """TEXTOIR's task on its train and test rows, and the ids of the test rows."""
        graph, rng = _read(self.folder / name), np.random.default_rng(seed)
        parts = pd.read_csv(self.folder / name / "nodes.csv", usecols=["split"])["split"].to_numpy()
        draws = json.loads((self.folder / name / "known_classes.json").read_text())
        labelled = []
        for known in draws[str(DISCOVERY_KNOWN)][str(seed)]:
            rows = np.flatnonzero((graph.labels == graph.classes.index(known)) & (parts == "train"))
            labelled.append(rng.permutation(rows)[: round(DISCOVERY_LABELLED * len(rows))])
        nodes = np.flatnonzero(np.isin(parts, ["train", "test"]))
        tested = {graph.ids[node] for node in np.flatnonzero(parts == "test")}
        return self._case(graph, nodes, np.concatenate(labelled), seed), tested

    def _case(self, graph: Graph, nodes: np.ndarray, labelled: np.ndarray, seed: int) -> Case:
        nodes = np.random.default_rng(seed).permutation(nodes)
        truth = np.array(graph.classes)[graph.labels[nodes]]
        hidden = replace(graph.subgraph(nodes), labels=np.full(len(nodes), UNLABELLED), classes=[])
        return Case(hidden, np.where(np.isin(nodes, labelled), truth, ""), truth, self.cache)


@cache
def _read(folder: Path) -> Graph:
    edges = folder / "edges.csv"
    return read_graph(folder / "nodes.csv", edges if edges.exists() else None)[0]
