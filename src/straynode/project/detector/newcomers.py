"""Judges new nodes. With `blend`, the work for one does not grow with the fitted graph."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from straynode.detect.algorithm import BLEND, Algorithm
from straynode.detect.blend.detector import Blend
from straynode.detect.copies import SET_APART, Copies, is_near_copy, typical_distance
from straynode.detect.crossfit import CrossFit
from straynode.detect.findings import at_places, findings_of, guessed
from straynode.detect.fitting import Fitted
from straynode.detect.groups import Group, join_groups
from straynode.detect.look_alikes import LookAlikes
from straynode.detect.packing import unpack
from straynode.detect.spec import Rate
from straynode.detect.task import Arrivals
from straynode.graph.model import UNLABELLED, Graph, undirected
from straynode.project.detector.review import NearestLabels, flagged_among, queue


@dataclass(frozen=True, eq=False)
class Judge:
    """Whatever takes a pass over the fitted nodes is done once, when it is first needed."""

    algorithm: Algorithm
    graph: Graph
    features: np.ndarray
    fitted: Fitted

    def flags(
        self, ids: list[str], arrivals: Arrivals, blank: np.ndarray, rate: Rate, groups: list[Group]
    ) -> pd.DataFrame:
        """The `blank` nodes have no text, and are set apart. A flagged node may join a group."""
        found = at_places(self.findings(arrivals), np.where(blank, SET_APART, np.arange(len(ids))))
        flagged, numbers = _flagged(found, ids, arrivals, rate), np.zeros(len(ids), np.int64)
        if groups and flagged.any():
            numbers[flagged] = self._joined(arrivals, np.flatnonzero(flagged), groups)
        found["group"], features = numbers, arrivals.features[flagged]
        return queue(found, ids, arrivals.texts, flagged, features, self._nearest_labels, groups)

    def findings(self, arrivals: Arrivals) -> pd.DataFrame:
        if self.fitted.calibration is None:
            return guessed(self.graph, self.features, arrivals.features)
        evidence = self._method.judge(arrivals)
        found = findings_of(evidence, self.fitted.calibration, self._copied(arrivals))
        return self._look_alikes.spared(found, arrivals.features)

    def _joined(self, arrivals: Arrivals, rows: np.ndarray, groups: list[Group]) -> np.ndarray:
        used = np.unique(arrivals.to_old.indices)
        features = np.vstack([self.features[self.fitted.copies.originals[used]], arrivals.features])
        return join_groups(
            groups, features, len(used) + rows, arrivals.links(used)[rows], self._origin
        )

    @cached_property
    def _origin(self) -> np.ndarray:
        copies = self.fitted.copies
        return self.features[copies.originals[copies.labels(self.graph) != UNLABELLED]].mean(axis=0)

    @cached_property
    def _look_alikes(self) -> LookAlikes:
        copies = self.fitted.copies
        return LookAlikes.of(copies.labels(self.graph), self.features, copies.originals)

    @cached_property
    def _nearest_labels(self) -> NearestLabels:
        return NearestLabels(self.graph, self.features, self.fitted.copies)

    @cached_property
    def _method(self) -> Blend | CrossFit:
        if self.algorithm.module == BLEND:
            return unpack(Blend, self.fitted.models)
        once = self.fitted.copies.task(self.algorithm.task(self.graph, self.features))
        return CrossFit.restore(self.algorithm, once, self.fitted.models)

    @cached_property
    def _labelled_texts(self) -> dict[str, int]:
        """The first fitted node with each text whose set of copies has a label."""
        nodes = np.flatnonzero(self._labels != UNLABELLED)[::-1]
        return {self.graph.texts[node]: node for node in nodes.tolist()}

    @cached_property
    def _labels(self) -> np.ndarray:
        copies = self.fitted.copies
        return np.append(copies.labels(self.graph), UNLABELLED)[copies.place]

    def _copied(self, arrivals: Arrivals) -> np.ndarray:
        """The class of the labelled text that each new node is a copy of, or -1."""
        labels = np.full(len(arrivals.texts), UNLABELLED)
        nearest, scale = self._nearest_labels.nearest(arrivals.features, 1)[:, 0], self._scale
        for row, text in enumerate(arrivals.texts):
            # With a user's own vectors, the node with the same text need not be the copy.
            for node in (self._labelled_texts.get(text, nearest[row]), nearest[row]):
                distance = (1 - arrivals.features[row] @ self.features[node]) / scale
                if is_near_copy(text, self.graph.texts[node], distance):
                    labels[row] = self._labels[node]
                    break
        return labels

    @cached_property
    def _scale(self) -> float:
        return typical_distance(self.features, self.fitted.copies.originals)


def _flagged(found: pd.DataFrame, ids: list[str], arrivals: Arrivals, rate: Rate) -> np.ndarray:
    """Only a false-discovery rate looks at the whole file, and then copies count once."""
    if rate.fdr is None:
        return flagged_among(found, rate)
    batch = Graph(ids, arrivals.texts, np.full(len(ids), UNLABELLED), [], undirected(np.empty(0)))
    once = found.iloc[Copies.among(batch, arrivals.features).originals]
    highest = once["p_value"][flagged_among(once, rate)].max()
    return (found["p_value"] <= highest).to_numpy()
