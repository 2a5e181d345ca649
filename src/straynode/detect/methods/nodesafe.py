"""NodeSAFE (Yang et al., 2024): GNNSAFE, trained to keep the logits bounded and uniform."""

import torch

from straynode.detect.classifier import feed_of, trained, training_nodes
from straynode.detect.energies import propagated_energy
from straynode.detect.spread import norm_spread, sum_spread
from straynode.detect.task import Scores, Task
from straynode.files import Arrays
from straynode.gnn.step import Step


def fit(
    task: Task, *, spread_weight: float = 0.1, warm_up: int = 20, dropout: float = 0.0
) -> Arrays:
    """Cross-entropy, and after epoch `warm_up` also
    spread_weight * (norm_spread + sum_spread) of the training nodes' logits."""
    feed = feed_of(task, dropout=dropout)
    train = training_nodes(task, feed)

    def penalty(step: Step) -> torch.Tensor:
        logits = step.logits(step.draw(train))
        weight = spread_weight if step.epoch > warm_up else 0
        return weight * (norm_spread(logits) + sum_spread(logits))

    return trained(task, feed, penalty).arrays()


def score(state: Arrays, task: Task, *, steps: int = 2, keep: float = 0.5) -> Scores:
    """GNNSAFE's propagated energy."""
    return propagated_energy(state, task, steps, keep)
