"""The most similar texts: exact on a small graph, and searched cell by cell on a large one."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.sparse import csr_array

from straynode.encode.cosine import unit

if TYPE_CHECKING:
    import torch

CANDIDATES = 6_000
SAMPLED_A_CELL, ROUNDS = 40, 5
BLOCK, CELLS_AT_ONCE = 256, 64
NOBODY = -1


@dataclass(frozen=True, eq=False)
class TextIndex:
    """A query goes to the cell with the nearest centre, and is compared with its `candidates`.

    Those are the `directions` nearest to that centre. A small graph is one cell.
    """

    directions: np.ndarray
    centres: np.ndarray
    candidates: np.ndarray

    @classmethod
    def of(cls, directions: np.ndarray, candidates: int | None = None) -> Self:
        size, candidates = len(directions), candidates or CANDIDATES
        if size <= candidates:
            return cls(directions, directions[:1], np.arange(size, dtype=np.int32)[None])
        import torch

        points = _tensor(directions)
        centres = _centres(points, math.isqrt(size))
        members = [
            (some @ points.T).topk(candidates, sorted=False).indices.sort().values.int()
            for some in centres.split(CELLS_AT_ONCE)
        ]
        return cls(directions, centres.cpu().numpy(), torch.cat(members).cpu().numpy())

    def search(
        self, queries: np.ndarray, count: int, own: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `count` nearest to each query and their cosines, nearest first.

        A query that is in the index does not find itself, if `own` says which it is.
        """
        found = np.empty((len(queries), count), np.int32)
        closeness = np.empty(found.shape, np.float32)
        own = np.full(len(queries), NOBODY) if own is None else own
        cells = _nearest(_tensor(queries), _tensor(self.centres)).cpu().numpy()
        order = np.argsort(cells, kind="stable")
        used, starts = np.unique(cells[order], return_index=True)
        for cell, members in zip(used, np.split(order, starts[1:]), strict=False):
            candidates = self.candidates[cell]
            whole = len(candidates) == len(self.directions)
            theirs = _tensor(self.directions if whole else self.directions[candidates]).T
            for start in range(0, len(members), BLOCK):
                rows = members[start : start + BLOCK]
                similarity = _tensor(queries[rows]) @ theirs
                places = candidates.searchsorted(own[rows]).clip(max=len(candidates) - 1)
                inside = np.flatnonzero(candidates[places] == own[rows])
                similarity[inside, places[inside]] = -math.inf
                values, columns = (part.cpu().numpy() for part in similarity.topk(count))
                found[rows], closeness[rows] = candidates[columns], values
        return found, closeness


def text_neighbours(points: np.ndarray, count: int, first: int = 0) -> np.ndarray:
    """For each node from `first` on, the `count` nearest others."""
    directions = unit(points)
    return TextIndex.of(directions).search(
        directions[first:], count, np.arange(first, len(points))
    )[0]


def _tensor(array: np.ndarray) -> "torch.Tensor":
    import torch

    from straynode.hardware import device

    return torch.as_tensor(array, dtype=torch.float32, device=device())


def _centres(directions: "torch.Tensor", count: int) -> "torch.Tensor":
    """Spherical k-means on a sample. SciPy adds up, as a GPU's sums would differ between runs."""
    drawn = np.random.default_rng(0).permutation(len(directions))[: SAMPLED_A_CELL * count]
    sample = directions[drawn]
    centres, rows = sample[:count], sample.cpu().numpy()
    for _ in range(ROUNDS):
        places = _nearest(sample, centres).cpu().numpy(), np.arange(len(sample))
        members = csr_array((np.ones(len(sample), np.float32), places))
        centres = _tensor(unit(members @ rows))
    return centres


def _nearest(directions: "torch.Tensor", centres: "torch.Tensor") -> "torch.Tensor":
    import torch

    return torch.cat([(block @ centres.T).max(1).indices for block in directions.split(BLOCK)])
