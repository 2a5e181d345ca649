"""Kernel ridge regression with no intercept: far from every example, it predicts zero."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, get_lapack_funcs

from straynode.encode.cosine import unit
from straynode.encode.dots import dots
from straynode.encode.rows import STEPS, Matrix, Rows, by_blocks, from_bytes, to_bytes

LINEAR_TERM = 0.25
PENALTY = 0.4
# A class's penalty grows as this power of its size, so that a small class is predicted too.
BALANCE = 0.75
LANDMARKS, MOST_EXAMPLES = 2_500, 12_000
# Every node meets every landmark, so a large graph has fewer of them, down to a floor.
MEETINGS, FEWEST_LANDMARKS, LANDMARKS_A_CLASS = 100_000_000, 1_000, 20
# Equal texts would make the landmarks' kernel singular.
JITTER = 1e-2
BLOCK = 512


@dataclass(frozen=True, eq=False)
class Ridge:
    """The kernel is c^3 + LINEAR_TERM * c, for the cosine c as seen from `origin`."""

    origin: np.ndarray
    landmarks: np.ndarray
    coefficients: np.ndarray

    def outputs(self, *parts: Matrix) -> np.ndarray:
        """A row for each query, which is a row of `parts`, side by side."""
        in_bytes = isinstance(parts[0], Rows)
        landmarks = np.asfortranarray(to_bytes(self.landmarks)) if in_bytes else self.landmarks

        def of(rows: slice) -> np.ndarray:
            queries = np.hstack([part[rows] for part in parts], dtype=np.float32)
            queries -= self.origin
            unit(queries, queries)
            return (
                _kernel(to_bytes(queries) if in_bytes else queries, landmarks) @ self.coefficients
            )

        return by_blocks(of, len(parts[0]), BLOCK)


def fit_ridge(
    examples: np.ndarray,
    targets: np.ndarray,
    penalties: np.ndarray,
    origin: np.ndarray,
    most: int = 0,
    in_bytes: bool = False,
) -> tuple[Ridge, np.ndarray]:
    """The model, and what it would give each example had that one been left out.

    Beyond `most` examples, by default `LANDMARKS`, the first ones stand for all (Nystrom's method).
    For queries `in_bytes`, the examples are rounded first: the coefficients would magnify it later.
    """
    examples, most = (
        unit(examples - origin.astype(np.float32)).astype(np.float32),
        most or LANDMARKS,
    )
    examples = to_bytes(examples) if in_bytes else examples
    kernel = _kernel(examples, examples[:most].copy())
    landmarks = from_bytes(examples[:most]) if in_bytes else examples[:most].copy()
    if len(examples) <= most:
        root = _inverse_root(kernel, penalties)
        coefficients = root.T @ (root @ targets)
        misses = coefficients / np.square(root).sum(axis=0)[:, None]
    else:
        root, weights = _inverse_root(kernel[:most], JITTER), penalties[:, None] ** -0.5
        mapped = kernel @ root.T * weights
        second = _inverse_root(mapped.T @ mapped, 1)
        mapped = mapped @ second.T
        coefficients = root.T @ (second.T @ (mapped.T @ (targets * weights)))
        leverage = np.square(mapped).sum(axis=1, keepdims=True)
        misses = (targets - kernel @ coefficients) / (1 - leverage)
    return Ridge(origin.astype(np.float32), landmarks, coefficients), targets - misses


def classify(
    labels: np.ndarray, classes: int, *parts: Matrix, origin: np.ndarray | None = None
) -> tuple[Ridge, np.ndarray]:
    """One class against the rest. No node's outputs rest on its own label."""
    examples = small_classes_first(labels)[:MOST_EXAMPLES]
    described = np.hstack([part[examples] for part in parts])
    sizes = np.bincount(labels[examples])
    penalties = PENALTY * (sizes[labels[examples]] / sizes[sizes > 0].mean()) ** BALANCE
    origin = np.zeros(described.shape[1]) if origin is None else origin
    targets = one_hot(labels[examples], classes)
    ridge, left_out = fit_ridge(
        described,
        targets,
        penalties.astype(np.float32),
        origin,
        _landmarks(labels),
        isinstance(parts[0], Rows),
    )
    outputs = ridge.outputs(*parts)
    outputs[examples] = left_out
    return ridge, outputs


def blind_outputs(labels: np.ndarray, classes: int, *parts: Matrix) -> np.ndarray:
    """Outputs that treat labelled and unlabelled nodes exactly alike.

    Where landmarks stand for more examples, a landmark that is left out still lends the model its
    own text. So only as many labels are learnt as can all be landmarks.
    """
    fewer = labels.copy()
    fewer[small_classes_first(labels)[_landmarks(labels) :]] = -1
    return classify(fewer, classes, *parts)[1]


def small_classes_first(labels: np.ndarray) -> np.ndarray:
    """The labelled nodes, in a random order that can be cut short without losing a class."""
    nodes = np.flatnonzero(labels >= 0)
    draws = np.random.default_rng(0).random(len(labels))[nodes]
    return nodes[np.argsort(draws * np.sqrt(np.bincount(labels[nodes])[labels[nodes]]))]


def one_hot(labels: np.ndarray, classes: int) -> np.ndarray:
    return (labels[:, None] == np.arange(classes)).astype(np.float32)


def _landmarks(labels: np.ndarray) -> int:
    floor = max(FEWEST_LANDMARKS, LANDMARKS_A_CLASS * int(labels.max() + 1))
    return min(LANDMARKS, max(floor, MEETINGS // len(labels)))


def _inverse_root(matrix: np.ndarray, diagonal: np.ndarray | float) -> np.ndarray:
    """R, where R'R is the inverse of `matrix` once `diagonal` is added to it."""
    matrix = matrix.copy()
    matrix[np.diag_indices(len(matrix))] += diagonal
    lower = cholesky(matrix, lower=True, overwrite_a=True)
    return get_lapack_funcs("trtri", (lower,))(lower, lower=True, overwrite_c=True)[0]


def _kernel(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    cosines = dots(left, right)
    if left.dtype == np.int8:
        cosines *= STEPS**-2
    kernel = np.square(cosines)
    kernel += LINEAR_TERM
    kernel *= cosines
    return kernel
