"""A classifier that takes a verdict in at once, and predicts a class from one example."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from straynode.encode.cosine import unit
from straynode.graph.model import UNLABELLED
from straynode.project.evidence import Evidence, likeliest, runner_up
from straynode.project.layout import Layout

# Beside a class's index and UNLABELLED, a node's label may be one of these verdicts.
OTHER, SKIPPED = -2, -3
NO_CLASS = -1

# A class's name counts as this many labels, shared by that many nodes that fit it best.
NAME_WEIGHT, NAME_NODES = 2, 10


@dataclass(frozen=True, eq=False)
class Beliefs:
    """What `labels` teach. `chances` has a row for each node and a column for each class.

    What a row lacks to 1 is the chance of `(other)`, and `unseen`, that of a class which has no
    label yet. With no class, `predicted` is `NO_CLASS`; with one, `runner_up` is.
    """

    labels: np.ndarray
    chances: np.ndarray
    unseen: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray
    runner_up: np.ndarray


class Learner(Layout):
    """Building one is the slow part, and depends on no label: keep it until nodes are added."""

    def learn(
        self,
        labels: np.ndarray,
        classes: int,
        embedded: np.ndarray | None = None,
        names: Sequence[str] = (),
    ) -> Beliefs:
        """A class's `embedded` name stands in until it has examples, and then its words help."""
        examples = np.zeros((len(labels), classes + 1), np.float32)
        examples[labels >= 0, labels[labels >= 0]] = 1
        examples[labels == OTHER, classes] = 1
        if embedded is not None:
            examples[:, :classes] += self._named(embedded, labels == UNLABELLED)
        chances = np.zeros((len(labels), classes + 2), np.float32)
        if len(taught := np.flatnonzero(examples.any(axis=0))):
            settled = (labels >= 0) | (labels == OTHER)
            called = [names[code] if code < len(names) else "" for code in taught.tolist()]
            evidence = Evidence(self, examples[:, taught], settled, called)
            chances[:, [*taught, -1]] = evidence.chances()
        else:
            chances[:, -1] = 1
        # Copies get one answer: the verdict on any of them, or else the mean of their chances.
        copies = np.flatnonzero((self.weights[:, 0] < 1) & ~self.is_blank)
        _, sets = np.unique(self.originals[copies], return_inverse=True)
        shared = np.zeros((sets.max(initial=-1) + 1, classes + 2), np.float32)
        np.add.at(shared, sets, chances[copies] * self.weights[copies])
        codes = np.where(labels == OTHER, classes, labels)[copies]
        for given in (codes == classes, labels[copies] >= 0):  # A class outranks `(other)`.
            shared[sets[given]] = np.eye(classes + 2)[codes[given]]
        chances[copies[codes < 0]] = shared[sets[codes < 0]]
        chances, unseen = chances[:, :classes], chances[:, -1]
        first, confidence = likeliest(chances), chances.max(axis=1, initial=0)
        return Beliefs(labels, chances, unseen, first, confidence, runner_up(chances))

    def _named(self, names: np.ndarray, free: np.ndarray) -> np.ndarray:
        """Shares of a label. A name that is the mean text says nothing, and gets none."""
        directions = unit(names - self.mean_text).astype(np.float32)
        given = np.flatnonzero(np.square(directions).sum(axis=1) > 0.5)
        shares, nodes = np.zeros((len(free), len(names)), np.float32), np.flatnonzero(free)
        if not len(given) or not len(nodes):
            return shares
        fits = self.features[nodes] @ directions[given].T
        fits -= fits.mean(axis=0)
        # What all names have in common says nothing of any one.
        fits -= fits.sum(axis=1, keepdims=True) / (len(given) + 1)
        count = int(np.clip(len(nodes) // (4 * len(names)), 1, NAME_NODES))
        best = np.argsort(-fits, axis=0, kind="stable")[:count]
        shares[nodes[best], given] = min(NAME_WEIGHT / count, 1)
        return shares
