"""An edge predictor distilled from the LLM's ratings (LLMGuard, Eq. 9)."""

import math
from typing import Any

import numpy as np
import torch
from torch import nn

from straynode.hardware import device, fast_dtype

HIDDEN_WIDTH = 64
EPOCHS = 100
# Fifths of the ratings are held out in turn, until enough have been for a steady figure.
FOLDS, ENOUGH_HELD_OUT = 5, 500
NODES_AT_ONCE, PAIRS_AT_ONCE = 2048, 4096


class EdgePredictor(nn.Module):
    """A two-layer MLP on [h_i; h_j].

    Its first layer is a sum of one term for each end, so it is computed once a node, not a pair.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first_end = nn.Linear(width, HIDDEN_WIDTH)
        self.second_end = nn.Linear(width, HIDDEN_WIDTH, bias=False)
        self.output = nn.Linear(HIDDEN_WIDTH, 1)

    def forward(self, vectors: torch.Tensor, pairs: torch.Tensor) -> torch.Tensor:
        # First ends are outliers, whose rows come last: the other nodes need only one term.
        start = int(pairs[:, 0].min())
        first, second = _terms(self.first_end, vectors[start:]), _terms(self.second_end, vectors)
        hidden = (
            first.index_select(0, ends[0] - start).add_(second.index_select(0, ends[1])).relu_()
            for ends in pairs.T.split(PAIRS_AT_ONCE, dim=1)
        )
        return torch.cat([self.output(chunk.float()) for chunk in hidden])[:, 0]

    @torch.inference_mode()
    def probabilities(self, vectors: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        return self(_tensor(vectors), _tensor(pairs)).sigmoid().cpu().numpy()


def train_predictor(
    vectors: np.ndarray, pairs: np.ndarray, linked: np.ndarray, seed: int, both_ways: bool = False
) -> EdgePredictor:
    """`pairs` index `vectors`. Links and non-links weigh the same in all, however few either is.

    Where the two ends are of one kind, `both_ways` learns each pair in either order.
    """
    if both_ways:
        pairs, linked = np.vstack([pairs, pairs[:, ::-1]]), np.tile(linked, 2)
    torch.manual_seed(seed)
    model = EdgePredictor(vectors.shape[1]).to(device())
    inputs, target = (_tensor(vectors), _tensor(pairs)), _tensor(linked).float()
    balance = (len(target) - target.sum()).clamp(min=1) / target.sum().clamp(min=1)
    loss = nn.BCEWithLogitsLoss(pos_weight=balance)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003, weight_decay=0.01)
    for _ in range(EPOCHS):
        optimizer.zero_grad()
        loss(model(*inputs), target).backward()
        optimizer.step()
    return model


def held_out_agreement(
    vectors: np.ndarray,
    pairs: np.ndarray,
    linked: np.ndarray,
    rated: int,
    seed: int,
    both_ways: bool,
) -> dict[str, Any]:
    """How often a predictor agrees with ratings that it was not trained on, in percent.

    The first `rated` pairs are the rated ones. `majority` is what a constant answer would get.
    """
    if rated < FOLDS:
        return {"held_out": 0, "agreement": None, "majority": None}
    folds = np.array_split(np.random.default_rng(seed).permutation(rated), FOLDS)
    folds = folds[: math.ceil(ENOUGH_HELD_OUT / len(folds[0]))]
    answers = []
    for held in folds:
        rest = np.delete(pairs, held, 0), np.delete(linked, held)
        model = train_predictor(vectors, *rest, seed, both_ways)
        answers.append(model.probabilities(vectors, pairs[held]) > 0.5)
    truth = linked[np.concatenate(folds)]
    agreed, majority = np.concatenate(answers) == truth, max(truth.mean(), 1 - truth.mean())
    return {"held_out": len(truth), "agreement": 100 * agreed.mean(), "majority": 100 * majority}


def _terms(layer: nn.Linear, vectors: torch.Tensor) -> torch.Tensor:
    """Scoring works in the precision that the vectors were computed in; training keeps float32."""
    reduced = fast_dtype() == torch.bfloat16 and not torch.is_grad_enabled()
    with torch.autocast(vectors.device.type, torch.bfloat16, enabled=reduced):
        return torch.cat([layer(rows) for rows in vectors.split(NODES_AT_ONCE)])


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).to(device())
