"""The most similar texts: exact on a small graph, and searched cell by cell on a large one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from straynode.encode.cosine import unit
from straynode.encode.dots import dots
from straynode.encode.rows import STEPS, Matrix, by_blocks, bytes_of, is_in_bytes
from straynode.threads import blocks, in_parallel

CANDIDATES = 6_000
SAMPLED_A_CELL, ROUNDS = 40, 5
BLOCK, CELLS_AT_ONCE, DIRECTIONS_AT_ONCE = 128, 128, 8_192
RUN = 16
NOBODY = -1

Reader = Callable[[Matrix, np.ndarray | slice], np.ndarray]


@dataclass(frozen=True, eq=False)
class TextIndex:
    """A query goes to the cell with the nearest centre, and is compared with its `candidates`.

    Those are the `directions` nearest to that centre. A small graph is one cell.
    """

    directions: Matrix
    centres: np.ndarray
    candidates: np.ndarray

    @classmethod
    def of(cls, directions: Matrix, candidates: int | None = None) -> Self:
        size, candidates = len(directions), candidates or CANDIDATES
        if size <= candidates:
            return cls(directions, directions[:1], np.arange(size, dtype=np.int32)[None])
        centres = _centres(directions, math.isqrt(size))
        return cls(directions, centres, _around(centres, directions, candidates))

    def search(
        self, queries: Matrix, count: int, own: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `count` nearest to each query and their cosines, nearest first.

        A query that is in the index does not find itself, if `own` says which it is.
        """
        found = np.empty((len(queries), count), np.int32)
        closeness = np.empty(found.shape, np.float32)
        own = np.full(len(queries), NOBODY) if own is None else own
        read = _reader(self.directions)
        cells = _nearest(queries, self.centres, read)

        def answer(members: np.ndarray) -> None:
            candidates = self.candidates[cells[members[0]]]
            whole = len(candidates) == len(self.directions)
            theirs = read(self.directions, slice(None) if whole else candidates)
            for block in blocks(len(members), BLOCK):
                rows = members[block]
                similarity = dots(theirs, read(queries, rows))
                places = candidates.searchsorted(own[rows]).clip(max=len(candidates) - 1)
                inside = np.flatnonzero(candidates[places] == own[rows])
                similarity[places[inside], inside] = -math.inf
                columns, closeness[rows] = _largest(similarity, count)
                found[rows] = candidates[columns]

        if found.size:
            order = np.argsort(cells, kind="stable")
            parts = np.split(order, 1 + np.flatnonzero(np.diff(cells[order])))
            in_parallel(answer, [part[some] for part in parts for some in blocks(len(part), 1_024)])
        if is_in_bytes(self.directions):
            closeness /= STEPS**2
        return found, closeness


def text_neighbours(points: np.ndarray, count: int, first: int = 0) -> np.ndarray:
    """For each node from `first` on, the `count` nearest others."""
    directions = unit(points).astype(np.float32, copy=False)
    return TextIndex.of(directions).search(
        directions[first:], count, np.arange(first, len(points))
    )[0]


def _reader(directions: Matrix) -> Reader:
    """Whatever is compared with directions in bytes is read in bytes too."""
    return bytes_of if is_in_bytes(directions) else lambda matrix, rows: matrix[rows]


def _largest(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the rows of its `count` largest values and those values, the largest first.

    They lie in the `count` runs of rows that have the largest maxima, which are quick to find.
    """
    height, size = values.shape
    columns, rows = np.arange(size)[:, None], np.broadcast_to(np.arange(height), (size, height))
    if (runs := height // RUN) > 2 * count:
        maxima = values[: runs * RUN].reshape(RUN, runs, size).max(axis=0).T.copy()
        best = maxima.argpartition(-count, axis=1)[:, -count:]
        members = (best[:, :, None] + runs * np.arange(RUN)).reshape(size, -1)
        rows = np.hstack([members, rows[:, runs * RUN :]])
    values = values.take(rows * size + columns)
    top = values.argpartition(-count, axis=1)[:, -count:]
    rows, values = rows[columns, top], values[columns, top]
    order = np.lexsort([rows, -values])
    return rows[columns, order], values[columns, order]


def _centres(directions: Matrix, count: int) -> np.ndarray:
    """Spherical k-means on a sample."""
    drawn = np.random.default_rng(0).permutation(len(directions))[: SAMPLED_A_CELL * count]
    sample, read = directions[drawn], _reader(directions)
    centres = sample[:count]
    for _ in range(ROUNDS):
        places = _nearest(sample, centres, read), np.arange(len(sample))
        centres = unit(csr_array((np.ones(len(sample), np.float32), places)) @ sample)
    return centres


def _around(centres: np.ndarray, directions: Matrix, count: int) -> np.ndarray:
    """The `count` directions nearest to each centre, in ascending order."""
    members, read = np.full((len(centres), count), NOBODY, np.int32), _reader(directions)
    closeness = np.full(members.shape, -np.inf, np.float32)

    def take_in(first: int, some: np.ndarray, cells: slice) -> None:
        for cell, row in enumerate(dots(read(centres, cells), some), cells.start):
            nearer = np.flatnonzero(row > closeness[cell].min())
            values = np.append(closeness[cell], row[nearer])
            best = values.argpartition(-count)[-count:]
            members[cell] = np.append(members[cell], first + nearer)[best]
            closeness[cell] = values[best]

    for rows in blocks(len(directions), DIRECTIONS_AT_ONCE):
        take = partial(take_in, rows.start, np.asfortranarray(read(directions, rows)))
        in_parallel(take, blocks(len(centres), CELLS_AT_ONCE))
    return np.sort(members)


def _nearest(directions: Matrix, centres: np.ndarray, read: Reader) -> np.ndarray:
    if len(centres) <= 1:
        return np.zeros(len(directions), np.int64)
    centres = read(centres, slice(None))
    return by_blocks(
        lambda rows: dots(read(directions, rows), centres).argmax(axis=1),
        len(directions),
        8 * BLOCK,
    )
