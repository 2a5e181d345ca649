"""A vector for each node of a large graph, read a part at a time and never copied whole."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.sparse import csr_array

from straynode.threads import blocks, in_parallel

# A graph with more nodes is large: it trades a little accuracy for time and memory.
LARGE = 50_000
BLOCK = 4_096
STEPS = 127


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows `order` of `stored`, or all. Bytes stand for numbers from -1 to 1."""

    stored: np.ndarray
    order: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.stored if self.order is None else self.order)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.stored.shape[1]

    def __getitem__(self, rows: np.ndarray | slice) -> np.ndarray:
        found = self.as_stored(rows)
        return from_bytes(found) if found.dtype == np.int8 else found

    def as_stored(self, rows: np.ndarray | slice) -> np.ndarray:
        return self.stored[rows if self.order is None else self.order[rows]]


Matrix: TypeAlias = np.ndarray | Rows


def is_large(count: int) -> bool:
    return count > LARGE


def picked(matrix: Matrix, rows: np.ndarray) -> Matrix:
    """`matrix[rows]`, which for many rows is only a view."""
    if not is_large(len(rows)):
        return matrix[rows]
    if isinstance(matrix, np.ndarray):
        return Rows(matrix, rows)
    return Rows(matrix.stored, rows if matrix.order is None else matrix.order[rows])


def by_blocks(make: Callable[[slice], np.ndarray], count: int, size: int = BLOCK) -> np.ndarray:
    """The `count` rows that `make` gives, `size` at a time."""
    first, *others = blocks(count, size)
    if not others:
        return make(first)
    sample = make(slice(0, 1))
    made = np.empty((count, *sample.shape[1:]), sample.dtype)
    in_parallel(lambda rows: made.__setitem__(rows, make(rows)), [first, *others])
    return made


def compact(make: Callable[[slice], np.ndarray], count: int, size: int = BLOCK) -> Matrix:
    """`by_blocks`, for vectors no longer than 1. Of many, each number is kept in a byte."""
    if not is_large(count):
        return by_blocks(make, count, size)
    return Rows(by_blocks(lambda rows: to_bytes(make(rows)), count, size))


def to_bytes(vectors: np.ndarray) -> np.ndarray:
    steps = STEPS * vectors
    return np.rint(steps, out=steps).clip(-STEPS, STEPS, out=steps).astype(np.int8)


def from_bytes(stored: np.ndarray) -> np.ndarray:
    return np.multiply(stored, 1 / STEPS, dtype=np.float32)


def is_in_bytes(matrix: Matrix) -> bool:
    return isinstance(matrix, Rows) and matrix.stored.dtype == np.int8


def bytes_of(matrix: Matrix, rows: np.ndarray | slice) -> np.ndarray:
    if isinstance(matrix, Rows) and is_in_bytes(matrix):
        return matrix.as_stored(rows)
    return to_bytes(matrix[rows])


def product(weights: csr_array, matrix: Matrix) -> np.ndarray:
    """`weights @ matrix`, which reads only the rows that have a weight."""
    if isinstance(matrix, np.ndarray):
        return weights @ matrix
    used, columns = np.unique(weights.indices, return_inverse=True)
    shape = weights.shape[0], len(used)
    return csr_array((weights.data, columns, weights.indptr), shape) @ matrix[used]
