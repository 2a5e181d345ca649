"""Calibrates any method but `blend`: one fit a fold, each ranking nodes against its held-out ones.

Two trained networks score on different scales, so no fit's nodes can stand for another's. A method
may learn from unlabelled nodes too. So for the graph's own nodes the held-out ones stay in the
graph, unlabelled. For new nodes they leave it during the fit, and arrive with the new ones.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse.csgraph import connected_components

from straynode.detect.algorithm import Algorithm, Attempt, Evidence
from straynode.detect.calibration import normal_quantiles
from straynode.detect.conformal import cross_conformal
from straynode.detect.folds import Fold
from straynode.detect.packing import pack, unpack, within
from straynode.detect.ridge import blind_outputs
from straynode.detect.sampling import ALIKE, check_sampling
from straynode.detect.task import Arrivals, Scores, Task
from straynode.encode.similar import text_neighbours
from straynode.files import Arrays
from straynode.graph.model import UNLABELLED, Graph, undirected

# With fewer held-out nodes than this that have an edge, the ones that have none are used too.
FEWEST_LINKED = 100
# A fold's scores, and where the judged and the held-out nodes stand among them.
Pass = tuple[Fold, Scores, np.ndarray, np.ndarray]


def attempt(
    algorithm: Algorithm, whole: Task, folds: list[Fold], reviewed: np.ndarray, crowd: np.ndarray
) -> Attempt:
    from scipy.stats import rankdata

    graph, nodes = whole.graph, np.arange(len(whole.graph))
    own, held_outputs, models = [], [], {}

    def fitted_and_scored(index: int, fold: Fold) -> Pass:

        task = fold.task(whole)
        scores = algorithm.score(algorithm.fit(task), task)
        own.append(rankdata(scores.score[fold.held]) / (len(fold.held) + 1))
        held_outputs.append(_all_classes(graph, fold, scores, fold.held))
        state = algorithm.fit(fold.task(whole, np.delete(nodes, fold.held)))
        models[str(index)] = vars(fold) | {"state": state}
        return fold, scores, nodes, fold.held

    evidence = _pooled(graph, map(fitted_and_scored, range(len(folds)), folds))
    ranks = np.concatenate(own).argsort().argsort()
    outputs = blind_outputs(graph.labels, len(graph.classes), whole.features)
    similar = text_neighbours(whole.features, min(ALIKE, len(graph) - 1))
    return Attempt(
        evidence=evidence,
        sampling=check_sampling(graph, outputs, similar, reviewed),
        models=pack(models),
        held=np.concatenate([fold.held for fold in folds]),
        held_scores=normal_quantiles(len(ranks))[ranks][None],
        held_outputs=np.vstack(held_outputs),
        crowd_scores=evidence.score[crowd][None],
    )


@dataclass(frozen=True, eq=False)
class CrossFit:
    """Each fold with the state that was fitted without its held-out nodes."""

    algorithm: Algorithm
    whole: Task
    models: list[tuple[Fold, Arrays]]

    @classmethod
    def restore(cls, algorithm: Algorithm, whole: Task, arrays: Arrays) -> Self:
        count = len({name.partition("/")[0] for name in arrays})
        parts = [within(arrays, str(index)) for index in range(count)]
        return cls(
            algorithm, whole, [(unpack(Fold, part), within(part, "state")) for part in parts]
        )

    def judge(self, arrivals: Arrivals) -> Evidence:
        """Nodes that no path joins to the old graph are judged by their text alone.

        They are ranked against held-out nodes whose edges are taken away too.
        """
        whole, old = self._extended(arrivals), len(self.whole.graph)
        graph = whole.graph
        component = connected_components(graph.adjacency, directed=False)[1]
        joined, has_edge = np.isin(component[old:], component[:old]), graph.degrees > 0
        if sum(has_edge[fold.held].sum() for fold, _ in self.models) < FEWEST_LINKED:
            has_edge[:] = True

        def scored(fold: Fold, state: Arrays, new: np.ndarray, linked: bool) -> Pass:
            kept = np.delete(np.arange(old), fold.held)
            task = fold.task(whole, np.concatenate([kept, fold.held, old + new]))
            held = len(kept) + np.arange(len(fold.held))
            if linked:
                held = held[has_edge[fold.held]]
            else:
                edges = task.graph.edges[(task.graph.edges < len(kept)).all(axis=1)]
                task = replace(task, graph=replace(task.graph, edges=edges))
            return fold, self.algorithm.score(state, task), old + np.arange(len(new)), held

        parts = [
            _pooled(graph, (scored(*model, new, linked) for model in self.models))
            for linked in (False, True)
            if len(new := np.flatnonzero(joined == linked))
        ]
        rows = np.argsort(joined, kind="stable").argsort()
        columns = zip(*((part.score, part.outputs, part.signal) for part in parts), strict=True)
        return Evidence(*(np.concatenate(column)[rows] for column in columns))

    def _extended(self, arrivals: Arrivals) -> Task:
        graph, count = self.whole.graph, len(arrivals.texts)
        to_old, among = (np.transpose(part.nonzero()) for part in (arrivals.to_old, arrivals.among))
        edges = [graph.edges, to_old + np.array([len(graph), 0]), among + len(graph)]
        larger = Graph(
            ids=graph.ids + [f"new {number}" for number in range(count)],
            texts=graph.texts + arrivals.texts,
            labels=np.append(graph.labels, np.full(count, UNLABELLED)),
            classes=graph.classes,
            edges=undirected(np.concatenate(edges)),
        )
        return self.algorithm.task(larger, np.concatenate([self.whole.features, arrivals.features]))


def _pooled(graph: Graph, passes: Iterable[Pass]) -> Evidence:
    scores, held_out = [], []
    outputs = np.zeros((1, len(graph.classes)), np.float32)
    excess: Arrays = {}
    for fold, result, judged, held in passes:
        scores.append(result.score[judged])
        held_out.append(result.score[held])
        outputs = outputs + _all_classes(graph, fold, result, judged)
        for name, values in result.signals.items():
            excess[name] = excess.get(name, 0) + len(held) * values[judged] - values[held].sum()
    # The signal that stands furthest above its mean on the held-out nodes.
    signal = np.array(list(excess), object)[np.argmax(list(excess.values()), axis=0)]
    return Evidence(cross_conformal(scores, held_out)[1], outputs / len(scores), signal)


def _all_classes(graph: Graph, fold: Fold, scores: Scores, nodes: np.ndarray) -> np.ndarray:
    """A class that the fold has no label of gets a node's lowest output."""
    assert scores.outputs is not None
    given = scores.outputs[nodes]
    outputs = np.repeat(given.min(axis=1, keepdims=True), len(graph.classes), axis=1)
    outputs[:, fold.classes(graph)] = given
    return outputs
