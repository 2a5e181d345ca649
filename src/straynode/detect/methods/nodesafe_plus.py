"""NodeSAFE++ (Yang et al., 2024): GNNSAFE++, trained to keep the logits bounded and uniform."""

import torch

from straynode.detect.classifier import feed_of, trained, training_nodes
from straynode.detect.energies import margin_loss, propagated_energy, real_outliers
from straynode.detect.spread import norm_spread, sum_spread
from straynode.detect.task import Scores, Task
from straynode.files import Arrays
from straynode.gnn.step import Step

OUTLIERS = "real"


def fit(
    task: Task,
    *,
    weight: float = 0.01,
    margin_known: float = -5.0,
    margin_outlier: float = -4.0,
    loss_steps: int = 2,
    loss_keep: float = 0.5,
    spread_weight: float = 0.1,
    warm_up: int = 60,
    dropout: float = 0.0,
) -> Arrays:
    """Cross-entropy + `margin_loss` + spread_weight * U.

    U is `norm_spread` of the training nodes and outliers together, and after epoch `warm_up` also
    `sum_spread` of each.
    """
    feed = feed_of(task, dropout=dropout)
    train, outliers = training_nodes(task, feed), real_outliers(task, feed)
    margins = margin_loss(
        task,
        feed,
        outliers,
        weight=weight,
        margin_known=margin_known,
        margin_outlier=margin_outlier,
        steps=loss_steps,
        keep=loss_keep,
    )

    def penalty(step: Step) -> torch.Tensor:
        known = step.logits(step.draw(train))
        outlying = step.logits(step.draw(outliers.nodes), outliers.feed)
        spread = norm_spread(torch.cat([known, outlying]))
        if step.epoch > warm_up:
            spread = spread + sum_spread(known) + sum_spread(outlying)
        return margins(step) + spread_weight * spread

    return trained(task, feed, penalty).arrays()


def score(state: Arrays, task: Task, *, steps: int = 2, keep: float = 0.5) -> Scores:
    """GNNSAFE's propagated energy."""
    return propagated_energy(state, task, steps, keep)
