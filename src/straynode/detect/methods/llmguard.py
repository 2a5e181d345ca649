"""LLMGuard's detector: GNNSAFE++'s loss, on outliers that an LLM wrote and linked to the graph."""

from straynode.detect.classifier import feed_of, trained
from straynode.detect.energies import attached, margin_loss, propagated_energy
from straynode.detect.task import Scores, Task
from straynode.errors import InputError
from straynode.files import Arrays

OUTLIERS = "linked"


def fit(
    task: Task,
    *,
    weight: float = 0.01,
    margin_known: float = -5.0,
    margin_outlier: float = -4.0,
    loss_steps: int = 2,
    loss_keep: float = 0.5,
) -> Arrays:
    """Cross-entropy + `margin_loss`, whose `weight` is the paper's lambda.

    Only the outlier term sees the graph with the outliers attached. Stronger settings than the
    paper's did no better on development splits: the links pass the loss on to known nodes.
    """
    if task.outliers is None or not len(task.outliers.features):
        raise InputError("llmguard has no synthetic outliers to train on: it needs an LLM")
    feed = feed_of(task)
    margins = margin_loss(
        task,
        feed,
        attached(task, feed, task.outliers),
        weight=weight,
        margin_known=margin_known,
        margin_outlier=margin_outlier,
        steps=loss_steps,
        keep=loss_keep,
    )
    return trained(task, feed, margins).arrays()


def score(state: Arrays, task: Task, *, steps: int = 2, keep: float = 0.5) -> Scores:
    """GNNSAFE's propagated energy, on the real graph alone."""
    return propagated_energy(state, task, steps, keep)
