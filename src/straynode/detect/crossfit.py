"""Fits a detector once a fold, and ranks nodes against held-out ones that it treated alike.

A detector may learn from unlabelled nodes too. So for the graph's own nodes the held-out ones stay
in the graph, unlabelled. For new nodes they leave it during the fit, and arrive with the new ones.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from straynode.detect.conformal import calibrate
from straynode.detect.folds import NO_NODES, Fold
from straynode.detect.lookup import load_detector, score_with
from straynode.detect.task import Outliers, Scores, Task
from straynode.files import Arrays
from straynode.graph.model import UNLABELLED, Graph

# With fewer held-out nodes than this that have an edge, the ones that have none are used too.
FEWEST_LINKED = 100
FOLD_PARTS = ("held", "train", "validation")
VERDICT_TYPES = {"node": int, "score": float, "p_value": float, "predicted": int, "signal": str}


@dataclass(frozen=True)
class Recipe:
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
        scores = score_with(self.module, state, replace(task, outliers=None), self.score_options)
        return replace(scores, signals=scores.signals or {self.module.split(".")[-1]: scores.score})


Model = tuple[Fold, Arrays]


def judge_unlabelled(recipe: Recipe, whole: Task, folds: list[Fold]) -> pd.DataFrame:
    """A verdict, with the columns `VERDICT_TYPES`, on each unlabelled node."""
    nodes = np.flatnonzero(whole.graph.labels == UNLABELLED)

    def fitted_and_scored(fold: Fold) -> tuple[Fold, Scores, np.ndarray, np.ndarray]:
        task = fold.task(whole)
        return fold, recipe.score(recipe.fit(task), task), nodes, fold.held

    return _verdicts(whole.graph, nodes, map(fitted_and_scored, folds))


def fit_for_new_nodes(recipe: Recipe, whole: Task, folds: list[Fold]) -> list[Model]:
    return [(fold, recipe.fit(fold.task(whole, _kept(fold, len(whole.graph))))) for fold in folds]


def judge_new(
    recipe: Recipe, models: list[Model], whole: Task, old: int, needed: int = 0
) -> pd.DataFrame:
    """A verdict on each node of `whole` after the first `old`, which `models` were fitted on.

    Nodes that no path joins to the old graph are judged by their text alone, against held-out
    nodes whose edges are taken away too. `needed` is the fewest held-out nodes that will do.
    """
    graph = whole.graph
    component = connected_components(graph.adjacency, directed=False)[1]
    new, joined = np.arange(old, len(graph)), np.isin(component[old:], component[:old])
    has_edge = graph.degrees > 0
    if sum(has_edge[fold.held].sum() for fold, _ in models) < max(FEWEST_LINKED, needed):
        has_edge[:] = True

    def scored(
        fold: Fold, state: Arrays, nodes: np.ndarray, linked: bool
    ) -> tuple[Fold, Scores, np.ndarray, np.ndarray]:
        kept = _kept(fold, old)
        task = fold.task(whole, np.concatenate([kept, fold.held, nodes]))
        held = len(kept) + np.arange(len(fold.held))
        if linked:
            held = held[has_edge[fold.held]]
        else:
            edges = task.graph.edges[(task.graph.edges < len(kept)).all(axis=1)]
            task = replace(task, graph=replace(task.graph, edges=edges))
        return fold, recipe.score(state, task), old + np.arange(len(nodes)), held

    parts = [
        _verdicts(graph, nodes, (scored(*model, nodes, linked) for model in models))
        for nodes, linked in ((new[joined], True), (new[~joined], False))
    ]
    return pd.concat(parts).sort_values("node", ignore_index=True)


def pack_models(models: list[Model]) -> Arrays:
    """Named `<fold>/held` and so on, and `<fold>/state/<name>`."""
    arrays: Arrays = {}
    for index, (fold, state) in enumerate(models):
        arrays |= {f"{index}/{part}": getattr(fold, part) for part in FOLD_PARTS}
        arrays |= {f"{index}/state/{name}": array for name, array in state.items()}
    return arrays


def unpack_models(arrays: Arrays) -> list[Model]:
    models = []
    for index in range(len({name.partition("/")[0] for name in arrays})):
        prefix = f"{index}/state/"
        state = {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
        models.append((Fold(*(arrays[f"{index}/{part}"] for part in FOLD_PARTS)), state))
    return models


def _kept(fold: Fold, size: int) -> np.ndarray:
    return np.delete(np.arange(size), fold.held)


def _verdicts(
    graph: Graph, nodes: np.ndarray, passes: Iterable[tuple[Fold, Scores, np.ndarray, np.ndarray]]
) -> pd.DataFrame:
    """A pass holds a fold's scores, and where `nodes` and the held-out nodes stand among them."""
    if not len(nodes):
        return pd.DataFrame(columns=list(VERDICT_TYPES)).astype(VERDICT_TYPES)
    scores, held_out = [], []
    votes = np.zeros((len(nodes), len(graph.classes)), np.int8)
    excess: Arrays = {}
    for fold, result, judged, held in passes:
        scores.append(result.score[judged])
        held_out.append(result.score[held])
        votes[np.arange(len(nodes)), fold.classes(graph)[result.predicted[judged]]] += 1
        for name, values in result.signals.items():
            lead = len(held) * values[judged] - values[held].sum()
            excess[name] = excess.get(name, 0) + lead
    p_value, score = calibrate(scores, held_out)
    # The signal that stands furthest above its mean on the held-out nodes.
    signal = np.array(list(excess))[np.argmax(list(excess.values()), axis=0)]
    columns = (nodes, score, p_value, votes.argmax(axis=1), signal)
    return pd.DataFrame(dict(zip(VERDICT_TYPES, columns, strict=True))).astype(VERDICT_TYPES)
