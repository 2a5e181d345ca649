"""What a method is given, and the two codes that a predicted class can be replaced by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from straynode.errors import InputError
from straynode.graph.classes import in_words
from straynode.graph.model import UNLABELLED, Graph
from straynode.research.shifts import ShiftSplit

NO_CLASS = -1  # The LLM was asked and named no class, which is scored as wrong.
NOT_ASKED = -2  # The node is outside the sample or the recording, and is not scored.

Sample = int | Sequence[int] | None  # The config's `shift.test_sample`.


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

    def test_nodes(self, sample: Sample = None, among: np.ndarray | None = None) -> np.ndarray:
        """Both test sets, each cut to the nodes `among` and then to `sample` nodes.

        Every split samples in the same order, so that many of its answers are paid for already.
        """
        order = np.random.default_rng(0).permutation(len(self.graph))
        if among is not None:
            order = order[np.isin(order, among)]
        parts = zip((self.split.id_test, self.split.ood_test), sample_sizes(sample), strict=True)
        return np.concatenate([order[np.isin(order, part)][:size] for part, size in parts])


def sample_sizes(sample: Sample) -> Sequence[Any]:
    """Of the ID and the OOD test set. None is the whole set."""
    return sample if isinstance(sample, Sequence) else (sample, sample)


def shown_classes(classes: list[str], class_names: Mapping[str, str]) -> list[str]:
    """The classes in the words that prompts use."""
    shown = in_words(classes, class_names)
    if repeated := [name for name in shown if shown.count(name) > 1]:
        raise InputError(f"two classes would be shown as {repeated[0]!r}: change `class_names`")
    return shown
