"""A project at one moment: the files' graph with the added nodes, and each node's label."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from straynode.errors import InputError, suggestion
from straynode.fingerprint import fingerprint, hash_bytes
from straynode.graph.columns import fold, show
from straynode.graph.model import UNLABELLED, Graph, undirected
from straynode.graph.stored import amended
from straynode.project import learner
from straynode.project.database import Transaction
from straynode.project.detector.saved import SavedDetector
from straynode.project.log import FILE, LLM, OTHER, SKIP, Log, Verdict

CODES = {"": UNLABELLED, OTHER: learner.OTHER, SKIP: learner.SKIPPED}


@dataclass(frozen=True, eq=False)
class Nodes:
    """`graph` is that of `base`, which `detect` fitted, followed by the added nodes.

    It has the texts as they were written, and the files' labels only. `vectors` are the user's own,
    for the added nodes. `key` differs whenever `base` or the added nodes do.
    """

    base: SavedDetector
    graph: Graph
    index: dict[str, int]
    vectors: list[bytes | None]
    key: tuple[str, tuple[str, ...]]

    @classmethod
    def read(cls, base: SavedDetector, identity: str, log: Log, transaction: Transaction) -> Self:
        """An added node that the files now hold is the files'. Edges to absent nodes lie idle."""
        graph, batches = base.graph, {step.number for step in log.standing("add")}
        index = dict(graph.position) if batches else graph.position
        texts, years, vectors = [], [], []
        for step, id_, text, year, vector in transaction.rows("nodes"):
            if step in batches and id_ not in index:
                index[id_] = len(index)
                texts.append(text)
                years.append(np.nan if year is None else year)
                vectors.append(vector)
        pairs = [
            (index[source], index[target])
            for step, source, target in transaction.rows("edges")
            if step in batches and source in index and target in index
        ]
        graph = replace(graph, texts=amended(graph.ids, graph.texts, base.originals))
        if texts or pairs:
            graph = replace(
                graph,
                ids=list(index),
                texts=graph.texts + texts,
                labels=np.append(graph.labels, np.full(len(texts), UNLABELLED)),
                edges=undirected(np.vstack([graph.edges, undirected(np.array(pairs))])),
                years=None if graph.years is None else np.append(graph.years, years),
            )
        return cls(base, graph, index, vectors, nodes_key(identity, log))

    @property
    def are_the_files(self) -> bool:
        return not self.vectors and len(self.graph.edges) == len(self.base.graph.edges)

    @cached_property
    def folded_texts(self) -> list[str]:
        return list(map(fold, self.graph.texts))

    def place(self, id_: object) -> int:
        if (node := self.index.get(str(id_))) is None:
            raise InputError(f"the project has no node {show([str(id_)])}")
        return node


class State:
    """`labels` indexes `classes`, or is one of `CODES`. `verdicts` has those that count, by node.

    `since` is the step at which a node got its label, and 0 for the files' labels.
    """

    def __init__(self, nodes: Nodes, log: Log) -> None:
        self.nodes, self.log, self.graph = nodes, log, nodes.graph
        self.verdicts: dict[int, Verdict] = {
            node: verdict
            for id_, verdict in log.verdicts.items()
            if (node := nodes.index.get(id_)) is not None
            and (verdict.step.origin != LLM or self.graph.labels[node] == UNLABELLED)
        }
        self.skipped = [nodes.index[id_] for id_ in log.skips if id_ in nodes.index]
        self.since = np.zeros(len(self.graph), np.int64)
        self.since[list(self.verdicts)] = [each.step.number for each in self.verdicts.values()]

        # Each node points into `names`, where UNLABELLED finds the last entry.
        given = [(verdict.label, verdict.step.number) for verdict in self.verdicts.values()]
        distinct = dict.fromkeys([*((name, 0) for name in self.graph.classes), *given])
        places = {key: place for place, key in enumerate(distinct)}
        names = [*(log.renamed(*key) for key in distinct), ""]
        pointers = self.graph.labels.copy()
        pointers[list(self.verdicts)] = [places[key] for key in given]

        spellings = {fold(name): name for name in CODES}
        for name in [*(names[place] for place in np.unique(pointers)), *log.named_classes]:
            spellings.setdefault(fold(name), name)
        self.spellings = spellings
        self.classes = sorted(set(spellings.values()) - CODES.keys())
        self.codes = CODES | {name: code for code, name in enumerate(self.classes)}
        codes = [self.codes[spellings.get(fold(name), "")] for name in names]
        self.labels = np.array(codes, np.int64)[pointers]
        passed = np.array(self.skipped, np.int64)
        self.labels[passed[self.labels[passed] == UNLABELLED]] = learner.SKIPPED

    @cached_property
    def names(self) -> np.ndarray:
        """Each node's class or `(other)`, and None if it has neither."""
        names = np.full(len(self.codes), None, object)
        for name in (*self.classes, OTHER):
            names[self.codes[name]] = name
        return names[self.labels]

    @cached_property
    def is_labelled(self) -> np.ndarray:
        return (self.labels >= 0) | (self.labels == learner.OTHER)

    @cached_property
    def origins(self) -> np.ndarray:
        origins = np.full(len(self.graph), None, object)
        origins[self.is_labelled] = FILE
        origins[list(self.verdicts)] = [verdict.step.origin for verdict in self.verdicts.values()]
        return origins

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many labels each class has."""
        return np.bincount(self.labels[self.labels >= 0], minlength=len(self.classes))

    @cached_property
    def seen(self) -> dict[int, Verdict]:
        """The nodes that a person has read and answered, skips included."""
        skips = {node: self.log.skips[self.graph.ids[node]] for node in self.skipped}
        return skips | {node: each for node, each in self.verdicts.items() if each.is_personal}

    def code(self, name: str) -> int:
        """The index of a class, however its name is spelled."""
        if (code := self.codes.get(self.spellings.get(fold(name), ""), UNLABELLED)) < 0:
            raise InputError(f"there is no class {name!r}{suggestion(name, self.classes)}")
        return code

    def file_label(self, node: int) -> str:
        """What the files say of a node, under the class's present name."""
        label = self.graph.labels[node]
        return "" if label == UNLABELLED else self.log.renamed(self.graph.classes[label])


def digest(text: str) -> str:
    return hash_bytes(text.encode())


def nodes_key(identity: str, log: Log) -> tuple[str, tuple[str, ...]]:
    return identity, tuple(fingerprint([step.number, step.time]) for step in log.standing("add"))
