"""What a detector is given and what it returns.

A detector is one module. It defines

    def fit(task: Task, *, setting: float = 1.0) -> Arrays
    def score(state: Arrays, task: Task, *, other_setting: int = 2) -> Scores

Keyword-only arguments with literal defaults are its settings. A module without `fit` rescores
the shared classifier of `straynode.detect.classifier`. One that learns from outliers sets
`OUTLIERS` to one of

- "real": `task.exposure` or, from a user's file, `task.outliers`;
- "linked": `task.outliers`, with edges into the graph;
- "optional": `task.outliers`, without edges, or None.

`score` gets the graph that `fit` saw, perhaps with new nodes appended. It must refit nothing.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from straynode.files import Arrays
from straynode.graph.model import Graph

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Outliers:
    """Example texts of no known class. In `edges`, outlier i is node `len(graph) + i`."""

    texts: list[str]
    categories: list[str]
    features: np.ndarray
    edges: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))


@dataclass(frozen=True, eq=False)
class Task:
    """`graph` is labelled on `train` and `validation` only. `features` has a unit row a node.

    `network` holds the `gnn` section of the config; a missing key takes its default.
    """

    graph: Graph
    features: np.ndarray
    train: np.ndarray
    validation: np.ndarray
    seed: int = 0
    network: dict[str, Any] = field(default_factory=dict)
    exposure: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    outliers: Outliers | None = None

    @property
    def labelled(self) -> np.ndarray:
        return np.union1d(self.train, self.validation)


@dataclass(frozen=True, eq=False)
class Scores:
    """One entry a node. `score` is larger for a node that is more likely of an unknown class.

    `predicted` is the likeliest known class. `signals`, if any, are named parts of the score.
    `outputs`, if any, has a column a class, such as logits; confidences are calibrated from it.
    """

    score: np.ndarray
    predicted: np.ndarray
    signals: Arrays = field(default_factory=dict)
    outputs: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Arrivals:
    """New nodes. Their links are `to_old`, with a column a fitted node, and `among` them."""

    texts: list[str]
    features: np.ndarray
    to_old: "csr_array"
    among: "csr_array"

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.to_old.indptr) + np.diff(self.among.indptr)

    def links(self, used: np.ndarray) -> "csr_array":
        """With columns for the fitted nodes `used`, which are sorted, and then for the new ones."""
        from scipy.sparse import csr_array, hstack

        parts = self.to_old.data, used.searchsorted(self.to_old.indices), self.to_old.indptr
        return hstack([csr_array(parts, (len(self.texts), len(used))), self.among], "csr")
