"""The one training loop."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count

import numpy as np
import torch
from torch.nn.functional import cross_entropy
from torch.optim.adam import adam

from straynode.errors import StraynodeError
from straynode.gnn.feed import Feed
from straynode.gnn.network import Network, seeded
from straynode.gnn.replay import replays
from straynode.gnn.spec import NetworkSpec
from straynode.gnn.step import Step
from straynode.progress import ProgressBar

Loss = Callable[[Step], torch.Tensor]


def train(
    network: Network,
    feed: Feed,
    loss: Loss,
    validation: Loss | None = None,
    *,
    seed: int = 0,
    constant: bool = False,
) -> Network:
    """Minimise `loss` as `feed.spec` says, in place, and keep the epoch of least `validation`.

    `constant` promises that both do the same in every epoch, so that a GPU can replay one.
    """
    spec = feed.spec
    validation = None if spec.select == "last" else validation
    patience = validation and spec.patience
    epochs = _epochs(network, feed, loss, validation, seed, constant)
    weights = network.state_dict()
    best, best_epoch, best_weights = math.inf, 0, weights
    with seeded(seed):
        for epoch in ProgressBar(
            range(spec.epochs), "training", unit="epoch", delay=5, mininterval=5
        ):
            value, error = next(epochs).tolist()
            if not math.isfinite(value):
                raise StraynodeError(
                    f"the training loss is not finite in epoch {epoch}: check the features, "
                    "and lower the learning rate or the loss weights"
                )
            if error < best:
                best, best_epoch = error, epoch
                best_weights = {name: part.clone() for name, part in weights.items()}
            elif patience and epoch - best_epoch >= patience:
                break
    network.load_state_dict(best_weights)
    return network.eval()


def _epochs(
    network: Network, feed: Feed, loss: Loss, validation: Loss | None, seed: int, constant: bool
) -> Iterator[torch.Tensor]:
    """Each epoch's loss and validation error, as one tensor so that a GPU is waited for once."""
    descend, rng = _adam(network, feed.spec), np.random.default_rng(seed)
    replayed = constant and feed.device.type == "cuda" and not feed.sampled
    first: dict[Feed, torch.Tensor] = {}

    def run(epoch: int) -> torch.Tensor:
        value = loss(Step(network.train(), feed, epoch, rng, first))
        first.clear()
        descend(value)
        # Every epoch is judged on the same sample, so that their results compare.
        same = np.random.default_rng(seed)
        judged = Step(network.eval(), feed, epoch, same, {} if replayed else first)
        with torch.no_grad():
            error = validation(judged) if validation else torch.full_like(value, math.inf)
            return torch.stack([value, error])

    return replays(lambda: run(0)) if replayed else map(run, count())


def fit_classifier(
    feed: Feed,
    labels: np.ndarray,
    train_nodes: np.ndarray,
    validation_nodes: np.ndarray,
    *,
    classes: int,
    seed: int = 0,
    penalty: Loss | None = None,
) -> Network:
    """A new network, trained on mean cross-entropy plus `penalty`.

    With no validation nodes, the last epoch is kept.
    """
    supervised = label_loss(labels, train_nodes)

    def loss(step: Step) -> torch.Tensor:
        value = supervised(step)
        if penalty is None:
            return value
        with step.aside(seed) as aside:
            return value + penalty(aside)

    rule = error_rate if feed.spec.select == "accuracy" else label_loss
    validation = rule(labels, validation_nodes) if len(validation_nodes) else None
    network = Network(feed, classes, seed)
    return train(network, feed, loss, validation, seed=seed, constant=penalty is None)


def label_loss(labels: np.ndarray, nodes: np.ndarray) -> Loss:
    """Mean cross-entropy on `nodes`. `labels` has an entry for every node of the graph."""
    return _against_labels(labels, nodes, cross_entropy)


def error_rate(labels: np.ndarray, nodes: np.ndarray) -> Loss:
    return _against_labels(
        labels, nodes, lambda logits, targets: (logits.argmax(1) != targets).float().mean()
    )


def _against_labels(
    labels: np.ndarray, nodes: np.ndarray, measure: Callable[..., torch.Tensor]
) -> Loss:
    # A copy to a GPU waits for all its work, so full-batch training makes only one.
    of_all = cache(lambda feed: feed.tensor(labels[nodes]))

    def loss(step: Step) -> torch.Tensor:
        batch = step.draw(nodes)
        targets = of_all(step.feed) if batch is nodes else step.feed.tensor(labels[batch])
        return measure(step.logits(batch), targets.long())

    return loss


def _adam(network: Network, spec: NetworkSpec) -> Callable[[torch.Tensor], None]:
    """`torch.optim.Adam`'s update. The class imports torch's compiler, which takes a second."""
    weights: list[torch.Tensor] = list(network.parameters())
    means, squares = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
    counts = [weight.new_zeros(()) for weight in weights]

    def descend(loss: torch.Tensor) -> None:
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, weights)]
        with torch.no_grad():
            adam(
                weights,
                gradients,
                means,
                squares,
                [],
                counts,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=spec.learning_rate,
                weight_decay=spec.weight_decay,
                eps=1e-8,
                maximize=False,
            )

    return descend
