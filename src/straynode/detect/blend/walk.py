"""A random walk over links and similar texts."""

import numpy as np
from scipy.sparse import csr_array, get_index_dtype

from straynode.detect.blend.ridge import one_hot
from straynode.graph.matrices import scaled
from straynode.graph.operators import Operator

HUB_POWER = 0.4
TEXT_AMONG_LINKS = 0.1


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
) -> tuple[Operator, csr_array]:
    """Transition matrices: over links and similar texts, and over similar texts alone."""
    size, count = neighbours.shape
    starts = np.arange(0, size * count + 1, count, dtype=get_index_dtype(maxval=size * count))
    ones = np.ones(size * count, np.float32)
    nearest = csr_array((ones, np.sort(neighbours).ravel(), starts), shape=(size, size))
    by_text, links = _rows(_hubs_damped(nearest + nearest.T)), _hubs_damped(adjacency)
    # A step along a link may go to a similar text too, so that an isolated node can take one.
    a_link = link_share / (links.sum(axis=1) + TEXT_AMONG_LINKS)
    a_text = 1 - link_share + TEXT_AMONG_LINKS * a_link
    return Operator(scaled(links, a_link) + scaled(by_text, a_text)), by_text


def _hubs_damped(matrix: csr_array) -> csr_array:
    scale = np.maximum(matrix.sum(axis=1), 1) ** -HUB_POWER
    return scaled(matrix, scale, scale)


def _rows(matrix: csr_array) -> csr_array:
    return scaled(matrix, 1 / np.maximum(matrix.sum(axis=1), 1e-12))
