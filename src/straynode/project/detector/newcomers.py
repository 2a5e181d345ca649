"""Judges new nodes. With `blend`, the work for one does not grow with the fitted graph."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from straynode.detect.algorithm import BLEND, Algorithm
from straynode.detect.blend.detector import Blend
from straynode.detect.copies import SET_APART, Copies
from straynode.detect.crossfit import CrossFit
from straynode.detect.findings import at_places, findings_of, guessed
from straynode.detect.fitting import Fitted
from straynode.detect.groups import Group, join_groups
from straynode.detect.look_alikes import LookAlikes
from straynode.detect.packing import unpack
from straynode.detect.spec import Rate
from straynode.detect.task import Arrivals
from straynode.files import Arrays, rows_of
from straynode.graph.model import UNLABELLED, Graph, undirected
from straynode.project.detector.labelled import Labelled
from straynode.project.detector.review import flagged_among, queue
from straynode.threads import one_blas_thread

# For fewer nodes, waking the threads of BLAS takes longer than their help saves.
FEW_NODES = 100


@dataclass(frozen=True, eq=False)
class Judge:
    """Whatever takes a pass over the fitted nodes is done once, when it is first needed."""

    algorithm: Algorithm
    graph: Graph
    features: np.ndarray
    fitted: Fitted
    saved_labelled: Labelled | None = None

    def flags(
        self, ids: list[str], arrivals: Arrivals, blank: np.ndarray, rate: Rate, groups: list[Group]
    ) -> Arrays:
        """The `blank` nodes have no text, and are set apart. A flagged node may join a group."""
        with one_blas_thread() if len(ids) < FEW_NODES else nullcontext():
            nearest = self.labelled.nearest(arrivals.features)
            found = self._found(arrivals, nearest)
        found = at_places(found, np.where(blank, SET_APART, np.arange(len(ids))))
        flagged, numbers = _flagged(found, ids, arrivals, rate), np.zeros(len(ids), np.int64)
        if groups and flagged.any():
            numbers[flagged] = self._joined(arrivals, np.flatnonzero(flagged), groups)
        found |= {"flagged": flagged, "group": numbers}
        return queue(found, ids, arrivals.texts, nearest[flagged], self.graph, groups)

    def findings(self, arrivals: Arrivals) -> pd.DataFrame:
        return pd.DataFrame(self._found(arrivals, self.labelled.nearest(arrivals.features)))

    def _found(self, arrivals: Arrivals, nearest: np.ndarray) -> Arrays:
        if self.fitted.calibration is None:
            return guessed(self.graph, self.features, arrivals.features)
        evidence = self._method.judge(arrivals)
        copied = self.labelled.copied(arrivals, nearest[:, 0], self.graph.texts, self.features)
        found = findings_of(evidence, self.fitted.calibration, self._labels[copied])
        return self._look_alikes.spared(found, arrivals.features)

    @cached_property
    def labelled(self) -> Labelled:
        return self.saved_labelled or Labelled.of(self.graph, self.features, self.fitted.copies)

    def _joined(self, arrivals: Arrivals, rows: np.ndarray, groups: list[Group]) -> np.ndarray:
        used = np.unique(arrivals.to_old.indices)
        features = np.vstack(
            [rows_of(self.features, self.fitted.copies.originals[used]), arrivals.features]
        )
        return join_groups(
            groups, features, len(used) + rows, arrivals.links(used)[rows], self.labelled.origin
        )

    @cached_property
    def _look_alikes(self) -> LookAlikes:
        copies = self.fitted.copies
        return LookAlikes.of(copies.labels(self.graph), self.features, copies.originals)

    @cached_property
    def _method(self) -> Blend | CrossFit:
        if self.algorithm.module == BLEND:
            return unpack(Blend, self.fitted.models)
        once = self.fitted.copies.task(self.algorithm.task(self.graph, self.features))
        return CrossFit.restore(self.algorithm, once, self.fitted.models)

    @cached_property
    def _labels(self) -> np.ndarray:
        """Of each node's set of copies, and last of no node."""
        copies = self.fitted.copies
        return np.append(copies.labels(self.graph), UNLABELLED)[np.append(copies.place, SET_APART)]


def _flagged(found: Arrays, ids: list[str], arrivals: Arrivals, rate: Rate) -> np.ndarray:
    """Only a false-discovery rate looks at the whole file, and then copies count once."""
    if rate.fdr is None:
        return flagged_among(found, rate)
    batch = Graph(ids, arrivals.texts, np.full(len(ids), UNLABELLED), [], undirected(np.empty(0)))
    originals = Copies.among(batch, arrivals.features).originals
    once = {name: values[originals] for name, values in found.items()}
    return found["p_value"] <= once["p_value"][flagged_among(once, rate)].max(initial=-1)
