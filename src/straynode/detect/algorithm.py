"""A detection method with its settings, and what fitting it yields for calibration."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from straynode.detect.folds import NO_NODES
from straynode.detect.lookup import load_detector, score_with
from straynode.detect.ridge import one_hot
from straynode.detect.sampling import Sampling
from straynode.detect.task import Outliers, Scores, Task
from straynode.files import Arrays
from straynode.graph.model import Graph

BLEND = "straynode.detect.methods.blend"


@dataclass(frozen=True)
class Algorithm:
    """A detector's modules and settings. `network` is the config's `gnn` section."""

    module: str
    fit_module: str
    fit_options: dict[str, Any] = field(default_factory=dict)
    score_options: dict[str, Any] = field(default_factory=dict)
    network: dict[str, Any] = field(default_factory=dict)
    seed: int = 0

    def task(self, graph: Graph, features: np.ndarray, outliers: Outliers | None = None) -> Task:
        """What folds cut their tasks from."""
        return Task(graph, features, NO_NODES, NO_NODES, self.seed, self.network, outliers=outliers)

    def fit(self, task: Task) -> Arrays:
        return load_detector(self.fit_module).fit(task, **self.fit_options)

    def score(self, state: Arrays, task: Task) -> Scores:
        """With `signals` and `outputs`, whether or not the method gives any."""
        scores = score_with(self.module, state, replace(task, outliers=None), self.score_options)
        votes = one_hot(scores.predicted, len(task.graph.classes))
        return replace(
            scores,
            signals=scores.signals or {self.module.split(".")[-1]: scores.score},
            outputs=votes if scores.outputs is None else scores.outputs,
        )


@dataclass(frozen=True, eq=False)
class Evidence:
    """For some nodes: the score, a column a class, and the part of the score that stands out.

    A new node with few links scores less steadily, so it is ranked against nodes with as few.
    `standing` says which row of a calibration's references holds those.
    """

    score: np.ndarray
    outputs: np.ndarray
    signal: np.ndarray
    standing: np.ndarray | int = -1


@dataclass(frozen=True, eq=False)
class Attempt:
    """A method's `evidence` on every fitted node, and what it can be ranked against.

    The `held` nodes were scored without their labels, and the `crowd` is unlabelled. Their scores
    have a row for each standing, of which the last is that of the fitted nodes themselves.
    """

    evidence: Evidence
    sampling: Sampling
    models: Arrays
    held: np.ndarray
    held_scores: np.ndarray
    held_outputs: np.ndarray
    crowd_scores: np.ndarray
