"""What a method is given, and the two codes that a predicted class can be replaced by."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from straynode.errors import InputError
from straynode.graph.classes import in_words
from straynode.graph.model import UNLABELLED, Graph
from straynode.research.shifts import ShiftSplit

NO_CLASS = -1  # The LLM was asked and named no class, which is scored as wrong.
NOT_ASKED = -2  # The node is outside the sample or the recording, and is not scored.


@dataclass(frozen=True, eq=False)
class ShiftTask:
    """`graph` has labels on the training and ID validation nodes only."""

    graph: Graph
    split: ShiftSplit
    seed: int

    @classmethod
    def hiding_labels(cls, graph: Graph, split: ShiftSplit, seed: int) -> Self:
        labels = np.full(len(graph), UNLABELLED)
        for part in (split.train, split.validation):
            labels[part] = graph.labels[part]
        return cls(replace(graph, labels=labels), split, seed)

    def test_nodes(self, sample: int | None = None, among: np.ndarray | None = None) -> np.ndarray:
        """Both test sets, each cut to the nodes `among` and then to `sample` nodes.

        Every split samples in the same order, so that many of its answers are paid for already.
        """
        order = np.random.default_rng(0).permutation(len(self.graph))
        if among is not None:
            order = order[np.isin(order, among)]
        parts = (self.split.id_test, self.split.ood_test)
        return np.concatenate([order[np.isin(order, part)][:sample] for part in parts])


def shown_classes(classes: list[str], class_names: Mapping[str, str]) -> list[str]:
    """The classes in the words that prompts use."""
    shown = in_words(classes, class_names)
    if repeated := [name for name in shown if shown.count(name) > 1]:
        raise InputError(f"two classes would be shown as {repeated[0]!r}: change `class_names`")
    return shown
