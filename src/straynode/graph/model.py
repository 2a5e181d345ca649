"""The text-attributed graph, and its form on disk."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from straynode.files import read_arrays, read_json, write_arrays, write_json
from straynode.graph.stored import read_nodes, write_nodes

if TYPE_CHECKING:
    from scipy.sparse import csr_array

UNLABELLED = -1


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes are numbered by position.

    `labels` indexes `classes`, or is `UNLABELLED`. `edges` is (m, 2), as `undirected` returns it.
    `years` is float, with NaN for a node without one.
    """

    ids: list[str]
    texts: list[str]
    labels: np.ndarray
    classes: list[str]
    edges: np.ndarray
    years: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def adjacency(self) -> "csr_array":
        return adjacency(self.edges, len(self))

    @cached_property
    def position(self) -> dict[str, int]:
        return dict(zip(self.ids, range(len(self)), strict=True))

    @property
    def degrees(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=len(self))

    @cached_property
    def distinct_words(self) -> np.ndarray:
        return np.array([len(set(re.findall(r"\w+", text.lower()))) for text in self.texts])

    def within_two_hops(self, node: int) -> np.ndarray:
        first = self.adjacency[[node]].indices
        return np.setdiff1d(np.union1d(first, self.adjacency[first].indices), node)

    def subgraph(self, nodes: np.ndarray) -> Self:
        """The graph induced by `nodes`, renumbered in the order given."""
        position = np.full(len(self), -1)
        position[nodes] = np.arange(len(nodes))
        edges = position[self.edges]
        return type(self)(
            ids=[self.ids[node] for node in nodes.tolist()],
            texts=[self.texts[node] for node in nodes.tolist()],
            labels=self.labels[nodes],
            classes=self.classes,
            edges=undirected(edges[(edges >= 0).all(axis=1)]),
            years=None if self.years is None else self.years[nodes],
        )

    def save(self, folder: Path) -> None:
        years = {} if self.years is None else {"years": self.years}
        write_json(folder / "classes.json", self.classes)
        starts = write_nodes(folder / "nodes.json", self.ids, self.texts)
        arrays = {"labels": self.labels, "edges": self.edges, "text_starts": starts} | years
        write_arrays(folder / "graph.safetensors", arrays)

    @classmethod
    def load(cls, folder: Path, *, lazily: bool = False) -> Self:
        """With `lazily`, a large graph's texts are read as they are needed."""
        arrays = read_arrays(folder / "graph.safetensors")
        starts = arrays.pop("text_starts", None)
        ids, texts = read_nodes(folder / "nodes.json", starts if lazily else None)
        return cls(ids, texts, classes=read_json(folder / "classes.json"), **arrays)


def undirected(pairs: np.ndarray) -> np.ndarray:
    """Each link once, smaller end first, in sorted order, with no self-loops."""
    pairs = np.asarray(pairs, dtype=np.int64).reshape(-1, 2)
    low, high = np.minimum(*pairs.T), np.maximum(*pairs.T)
    codes = np.sort((low << 32 | high)[low != high])
    codes = codes[np.diff(codes, prepend=-1) != 0]
    return np.column_stack([codes >> 32, codes & 0xFFFFFFFF])


def adjacency(edges: np.ndarray, size: int) -> "csr_array":
    """The symmetric 0/1 matrix of undirected `edges`."""
    from scipy.sparse import csr_array

    rows, columns = np.concatenate([edges, edges[:, ::-1]]).astype(np.int32).T
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(size, size))
