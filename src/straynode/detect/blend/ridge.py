"""Kernel ridge regression with no intercept: far from every example, it predicts zero."""

import numpy as np
from scipy.linalg import solve

from straynode.encode.cosine import unit

LINEAR_TERM = 0.25
PENALTY = 0.15
LANDMARKS = 3_000
# Equal texts would make the landmarks' kernel singular.
JITTER = 1e-3
FIT_BLOCK, BLOCK = 3_000, 256


def fit_ridge(examples: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The landmarks, which are the first examples, and a row of coefficients for each.

    With K the kernel between examples and landmarks, and M that among landmarks, they solve
    (K'K + PENALTY * M) a = K'Y. That is plain kernel ridge while every example is a landmark.
    """
    examples = unit(examples)
    landmarks = examples[:LANDMARKS].copy()
    precise = landmarks.astype(np.float64)
    gram = PENALTY * (_kernel(precise, precise) + JITTER * np.eye(len(landmarks)))
    moments = np.zeros((len(landmarks), targets.shape[1]))
    for start in range(0, len(examples), FIT_BLOCK):
        kernel = _kernel(examples[start : start + FIT_BLOCK], landmarks).astype(np.float64)
        gram += kernel.T @ kernel
        moments += kernel.T @ targets[start : start + FIT_BLOCK]
    return landmarks, solve(gram, moments, assume_a="pos").astype(np.float32)


def best_output(
    landmarks: np.ndarray,
    coefficients: np.ndarray,
    *parts: np.ndarray,
    origin: np.ndarray | float = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Each query's largest output, and its column. A query is a row of `parts`, side by side."""
    largest, column = np.empty(len(parts[0]), np.float32), np.empty(len(parts[0]), np.int64)
    for start in range(0, len(largest), BLOCK):
        rows = slice(start, start + BLOCK)
        queries = unit(np.hstack([part[rows] for part in parts]) - origin)
        outputs = _kernel(queries, landmarks) @ coefficients
        largest[rows], column[rows] = outputs.max(axis=1), outputs.argmax(axis=1)
    return largest, column


def one_hot(labels: np.ndarray) -> np.ndarray:
    return (labels[:, None] == np.arange(labels.max() + 1)).astype(np.float32)


def _kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """c^3 + LINEAR_TERM * c, for the cosine c."""
    cosines = left @ right.T
    kernel = np.square(cosines)
    kernel += LINEAR_TERM
    kernel *= cosines
    return kernel
