"""A random walk over links and similar texts, and smoothing along it."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from straynode.detect.blend.ridge import one_hot

HUB_POWER = 0.4
TEXT_AMONG_LINKS = 0.1
RESTART = 0.1


def link_agreement(
    adjacency: csr_array, vectors: np.ndarray, labels: np.ndarray, labelled: np.ndarray
) -> float:
    """How much linked texts say about a node's class, as a share of what its own text says."""
    targets = one_hot(labels[labelled])
    targets -= targets.mean(axis=0)
    own, links = vectors[labelled], adjacency[labelled]
    others = targets @ (targets.T @ own) - np.square(targets).sum(axis=1, keepdims=True) * own
    others[links.sum(axis=1) == 0] = 0
    said, own_said = (np.vdot(others, texts) for texts in (_rows(links) @ vectors, own))
    return float(np.clip(said / max(own_said, 1e-6), 0, 1))


def walks(
    adjacency: csr_array, neighbours: np.ndarray, link_share: float
) -> tuple[csr_array, csr_array]:
    """Transition matrices: over links and similar texts, and over similar texts alone."""
    size, count = neighbours.shape
    nearest = csr_array(
        (np.ones(size * count, np.float32), neighbours.ravel(), count * np.arange(size + 1)),
        shape=(size, size),
    )
    similar = _hubs_damped(nearest + nearest.T)
    by_text = _rows(similar)
    by_link = _rows(_hubs_damped(adjacency) + TEXT_AMONG_LINKS * by_text)
    return link_share * by_link + (1 - link_share) * by_text, by_text


def smooth(walk: csr_array, values: np.ndarray, steps: int) -> np.ndarray:
    """Personalised PageRank. Each result is a weighted mean, so degree does not scale it."""
    kept, smoothed = RESTART * values, values
    for _ in range(steps):
        smoothed = walk @ smoothed
        smoothed *= 1 - RESTART
        smoothed += kept
    return smoothed


def _hubs_damped(matrix: csr_array) -> csr_array:
    scale = diags_array(np.maximum(matrix.sum(axis=1), 1) ** -HUB_POWER)
    return scale @ matrix @ scale


def _rows(matrix: csr_array) -> csr_array:
    return diags_array(1 / np.maximum(matrix.sum(axis=1), 1e-12)) @ matrix
