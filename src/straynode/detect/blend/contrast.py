"""The direction in which all nodes differ from the labelled ones, if there is one."""

import numpy as np
from scipy.linalg import eigh

SAMPLE = 20_000
PENALTY = 0.003


def fit_contrast(labelled: np.ndarray, *parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights and offset of a linear discriminant. A node is a row of `parts`, side by side.

    It is shrunk by the share of the difference that a random choice of labelled nodes would show
    too (James and Stein, 1961), so it vanishes on a graph with no unknown classes.
    """
    size = len(parts[0])
    nodes = np.random.default_rng(0).permutation(size)[:SAMPLE]
    variances, axes = eigh(np.cov(np.hstack([part[nodes] for part in parts]), rowvar=False))
    centre = _mean(parts, slice(None))
    difference = (centre - _mean(parts, labelled)) @ axes
    weights = difference / (variances + PENALTY)
    by_chance = (1 / len(labelled) - 1 / size) * np.sum(variances / (variances + PENALTY))
    weights = axes @ weights * max(0, 1 - by_chance / max(weights @ difference, 1e-12))
    return weights.astype(np.float32), np.array(-centre @ weights, np.float32)


def contrast(weights: np.ndarray, offset: np.ndarray, *parts: np.ndarray) -> np.ndarray:
    return offset + sum(map(np.matmul, parts, np.split(weights, len(parts))))


def _mean(parts: tuple[np.ndarray, ...], nodes: np.ndarray | slice) -> np.ndarray:
    return np.concatenate([part[nodes].mean(axis=0, dtype=np.float64) for part in parts])
