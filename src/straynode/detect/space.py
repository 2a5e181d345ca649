"""The space in which nodes are compared when they are grouped, or classified from few examples."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from straynode.detect.blend.vectors import fit_space, graph_points, graph_vectors, text_vectors
from straynode.encode.cosine import unit
from straynode.encode.rows import Matrix, product

SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class Scales:
    """Mean similarities: within a typical known class, and between it and the nearest other."""

    within: float
    between: float

    @classmethod
    def of(cls, points: np.ndarray, labels: np.ndarray) -> "Scales":
        sizes = np.bincount(labels[labels >= 0])
        sums = class_sums(points, labels, len(sizes))[sizes > 1]
        sizes = sizes[sizes > 1]
        products = sums @ sums.T
        across = products / np.outer(sizes, sizes)
        np.fill_diagonal(across, 0)
        return cls(np.median(mean_within(products, sizes)), np.median(across.max(axis=1)))


def text_points(texts: list[str], features: np.ndarray) -> np.ndarray:
    """Unit vectors of meaning and words.

    The mean embedding is projected out. Subtracting it would make all unrelated texts alike.
    """
    mean = unit(features.mean(axis=0, keepdims=True))
    features = features - (features @ mean.T) * mean
    return text_vectors(fit_space(texts, features, True), texts, features)


def large_points(texts: list[str], features: Matrix) -> Matrix:
    """For a large graph: the shorter vectors that a fit of `blend` has ready."""
    space = fit_space(texts, features, True)
    return graph_points(space, graph_vectors(space, texts, features))


def class_sums(rows: Matrix, labels: np.ndarray, classes: int) -> np.ndarray:
    """The sum of each class's rows. Negative labels are left out."""
    return product(membership(labels, classes), rows)


def class_means(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Zero for a class with no row."""
    sizes = np.bincount(labels).clip(1).astype(np.float32)
    return class_sums(rows, labels, len(sizes)) / sizes[:, None]


def class_scatter(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The classes' means, and the summed outer products of how the rows differ from theirs."""
    means = class_means(rows, labels)
    spread = rows - means[labels]
    return means, spread.T @ spread


def membership(labels: np.ndarray, classes: int) -> csr_array:
    """A row for each class, with ones at its nodes."""
    nodes = np.flatnonzero(labels >= 0)
    ones = np.ones(len(nodes), np.float32)
    return csr_array((ones, (labels[nodes], nodes)), shape=(classes, len(labels)))


def whitened(points: np.ndarray, labels: np.ndarray, shrinkage: float) -> np.ndarray:
    """Unit vectors in which the ways that a class's own members differ count for less."""
    return unit(points @ whitening(points, labels, shrinkage))


def whitening(points: np.ndarray, labels: np.ndarray, shrinkage: float) -> np.ndarray:
    """Every direction is taken to have `shrinkage` times the mean variance on top of its own."""
    nodes = np.flatnonzero(labels >= 0)
    nodes = nodes[:: 1 + len(nodes) // SAMPLE]
    variances, axes = np.linalg.eigh(class_scatter(points[nodes], labels[nodes])[1])
    floor = shrinkage * variances.mean() + 1e-6
    return axes * np.sqrt(floor / (variances + floor))


def mean_within(products: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The mean similarity of two members, from the products of the sums of unit vectors."""
    return ((products.diagonal() - sizes) / (sizes * (sizes - 1))).clip(0.01)


def centre_cosines(points: np.ndarray, sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each unit vector's cosine with each of the `sums`, less its own `weights` in them."""
    products = points @ sums.T
    squares = np.square(sums).sum(axis=1) - weights * (2 * products - weights)
    return (products - weights) / np.sqrt(squares.clip(1e-3))
