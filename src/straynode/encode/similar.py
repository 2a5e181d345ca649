"""The most similar texts: exact on a small graph, and searched cell by cell on a large one."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from straynode.encode.cosine import unit
from straynode.encode.rows import Matrix, by_blocks
from straynode.threads import blocks, in_parallel

CANDIDATES = 6_000
SAMPLED_A_CELL, ROUNDS = 40, 5
BLOCK, CELLS_AT_ONCE, DIRECTIONS_AT_ONCE = 256, 64, 65_536
RUN = 16
NOBODY = -1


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
        cells = _nearest(queries, self.centres)

        def answer(members: np.ndarray) -> None:
            candidates = self.candidates[cells[members[0]]]
            whole = len(candidates) == len(self.directions)
            theirs = self.directions[slice(None) if whole else candidates].T
            for block in blocks(len(members), BLOCK):
                rows = members[block]
                similarity = queries[rows] @ theirs
                places = candidates.searchsorted(own[rows]).clip(max=len(candidates) - 1)
                inside = np.flatnonzero(candidates[places] == own[rows])
                similarity[inside, places[inside]] = -math.inf
                columns, closeness[rows] = _largest(similarity, count)
                found[rows] = candidates[columns]

        if found.size:
            order = np.argsort(cells, kind="stable")
            parts = np.split(order, 1 + np.flatnonzero(np.diff(cells[order])))
            in_parallel(answer, [part[some] for part in parts for some in blocks(len(part), 1_024)])
        return found, closeness


def text_neighbours(points: np.ndarray, count: int, first: int = 0) -> np.ndarray:
    """For each node from `first` on, the `count` nearest others."""
    directions = unit(points).astype(np.float32, copy=False)
    return TextIndex.of(directions).search(
        directions[first:], count, np.arange(first, len(points))
    )[0]


def _largest(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns of each row's `count` largest values, and those values, the largest first.

    They lie in the `count` runs of columns that have the largest maxima, which are quick to find.
    """
    rows, (size, width) = np.arange(len(values))[:, None], values.shape
    columns = np.broadcast_to(np.arange(width), values.shape)
    if (runs := width // RUN) > 2 * count and size > 1:
        maxima = values[:, : runs * RUN].reshape(size, RUN, runs).max(axis=1)
        best = maxima.argpartition(-count, axis=1)[:, -count:]
        members = (best[:, :, None] + runs * np.arange(RUN)).reshape(size, -1)
        columns = np.hstack([members, columns[:, runs * RUN :]])
        values = values.take(columns + rows * width)
    top = values.argpartition(-count, axis=1)[:, -count:]
    columns, values = columns[rows, top], values[rows, top]
    order = np.lexsort([columns, -values])
    return columns[rows, order], values[rows, order]


def _centres(directions: Matrix, count: int) -> np.ndarray:
    """Spherical k-means on a sample."""
    drawn = np.random.default_rng(0).permutation(len(directions))[: SAMPLED_A_CELL * count]
    sample = directions[drawn]
    centres = sample[:count]
    for _ in range(ROUNDS):
        places = _nearest(sample, centres), np.arange(len(sample))
        centres = unit(csr_array((np.ones(len(sample), np.float32), places)) @ sample)
    return centres


def _around(centres: np.ndarray, directions: Matrix, count: int) -> np.ndarray:
    """The `count` directions nearest to each centre, in ascending order."""
    members = np.full((len(centres), count), NOBODY, np.int32)
    closeness = np.full(members.shape, -np.inf, np.float32)

    def take_in(first: int, some: np.ndarray, cells: slice) -> None:
        values = np.hstack([closeness[cells], centres[cells] @ some.T])
        for cell, row in enumerate(values, cells.start):
            best = row.argpartition(-count)[-count:]
            kept = members[cell].take(best, mode="clip")
            members[cell] = np.where(best < count, kept, first + best - count)
            closeness[cell] = row[best]

    for rows in blocks(len(directions), DIRECTIONS_AT_ONCE):
        take = partial(take_in, rows.start, directions[rows])
        in_parallel(take, blocks(len(centres), CELLS_AT_ONCE))
    return np.sort(members)


def _nearest(directions: Matrix, centres: np.ndarray) -> np.ndarray:
    return by_blocks(
        lambda rows: (directions[rows] @ centres.T).argmax(axis=1), len(directions), 4 * BLOCK
    )
