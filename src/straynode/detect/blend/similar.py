"""The most similar texts, found a block of nodes at a time."""

import numpy as np
import torch

from straynode.detect.blend.vectors import unit
from straynode.hardware import device

CANDIDATES = 40_000
BLOCK = 256


def text_neighbours(points: np.ndarray, count: int, first: int = 0) -> np.ndarray:
    """For each node from `first` on, the `count` nearest others in a bounded random sample."""
    sample = np.sort(np.random.default_rng(0).permutation(len(points))[:CANDIDATES])
    directions = torch.from_numpy(unit(points)).to(device())
    candidates = directions[sample].T.contiguous()
    found = np.empty((len(points) - first, count), np.int32)
    for start in range(first, len(points), BLOCK):
        similarity = directions[start : start + BLOCK] @ candidates
        own = np.arange(*sample.searchsorted([start, start + BLOCK]))
        similarity[sample[own] - start, own] = -torch.inf
        found[start - first :][:BLOCK] = sample[similarity.topk(count).indices.cpu().numpy()]
    return found
