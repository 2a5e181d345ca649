"""OOD-TAG's Appendix C: how node selection and annotation accuracy decide an annotator's result.

This study alone is given the true labels of test nodes. Its figures are no method's result.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from straynode.research.shift.annotators import Annotator
from straynode.research.shift.answers import Answer, Answers
from straynode.research.shift.metrics import accuracy


def study(
    annotator: Annotator,
    truth: np.ndarray,
    pretrained: np.ndarray,
    selections: Sequence[str],
    accuracies: Sequence[float],
    recorded: Answers | None,
) -> Iterator[dict[str, Any]]:
    """One row for each method, selection and set of labels. `pretrained` are the GCN's classes."""
    task = annotator.task
    covered = None if recorded is None else np.array(list(recorded))
    for method, selection in product(("llmgnn", "llmttt"), selections):
        nodes = annotator.choose(method, selection, covered)
        sources = {
            f"{share:.0%} true": corrupted(truth, nodes, share, len(task.graph.classes), task.seed)
            for share in accuracies
        }
        if recorded is not None:
            sources["recorded"] = {node: recorded[node] for node in nodes.tolist()}
        others = np.setdiff1d(task.split.ood_test, nodes)
        for name, answers in sources.items():
            if (logits := annotator.logits(method, answers)) is not None:
                labels = np.array([answer.label for answer in answers.values()])
                yield {
                    "method": method,
                    "selection": selection,
                    "labels": name,
                    "annotation_accuracy": accuracy(labels, truth[nodes]),
                    "gcn_accuracy_on_chosen": accuracy(pretrained[nodes], truth[nodes]),
                    "ood_accuracy": accuracy(logits.argmax(1), truth, task.split.ood_test),
                    "ood_accuracy_unannotated": accuracy(logits.argmax(1), truth, others),
                }


def corrupted(
    truth: np.ndarray, nodes: np.ndarray, share: float, classes: int, seed: int
) -> Answers:
    """The true labels of `nodes`, with all but `share` of them moved to a random other class."""
    rng = np.random.default_rng(seed)
    wrong = rng.permutation(len(nodes)) >= round(share * len(nodes))
    labels = (truth[nodes] + wrong * rng.integers(1, classes, len(nodes))) % classes
    return {int(node): Answer([int(label)]) for node, label in zip(nodes, labels, strict=True)}
