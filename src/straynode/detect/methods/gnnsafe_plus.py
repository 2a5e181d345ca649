"""GNNSAFE++ (Wu et al., 2023): GNNSAFE, trained to give real outliers a high energy."""

from straynode.detect.classifier import feed_of, trained
from straynode.detect.energies import margin_loss, propagated_energy, real_outliers
from straynode.detect.task import Scores, Task
from straynode.files import Arrays

OUTLIERS = "real"


def fit(
    task: Task,
    *,
    weight: float = 0.01,
    margin_known: float = -5.0,
    margin_outlier: float = -4.0,
    loss_steps: int = 2,
    loss_keep: float = 0.5,
) -> Arrays:
    """Cross-entropy + `margin_loss`."""
    feed = feed_of(task)
    margins = margin_loss(
        task,
        feed,
        real_outliers(task, feed),
        weight=weight,
        margin_known=margin_known,
        margin_outlier=margin_outlier,
        steps=loss_steps,
        keep=loss_keep,
    )
    return trained(task, feed, margins).arrays()


def score(state: Arrays, task: Task, *, steps: int = 2, keep: float = 0.5) -> Scores:
    """GNNSAFE's propagated energy."""
    return propagated_energy(state, task, steps, keep)
