"""The most similar texts: exact on a small graph, and searched cell by cell on a large one."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from scipy.sparse import csr_array

from straynode.encode.cosine import unit
from straynode.hardware import device

CANDIDATES = 6_000
SAMPLED_A_CELL, ROUNDS = 40, 5
BLOCK, CELLS_AT_ONCE = 256, 64


def text_neighbours(points: np.ndarray, count: int, first: int = 0) -> np.ndarray:
    """For each node from `first` on, the `count` nearest others among its cell's candidates."""
    found = np.empty((len(points) - first, count), np.int32)
    if not len(found):
        return found
    directions = torch.from_numpy(unit(points)).to(device())
    for members, candidates in _cells(directions, first):
        theirs = directions.index_select(0, candidates).T
        for nodes in members.split(BLOCK):
            nearest = candidates[(directions[nodes] @ theirs).topk(count + 1).indices]
            own_last = (nearest == nodes[:, None]).argsort(stable=True)
            found[nodes.cpu().numpy() - first] = nearest.gather(1, own_last[:, :-1]).cpu().numpy()
    return found


def _cells(directions: torch.Tensor, first: int) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    """Each cell's nodes from `first` on, and its candidates: the nodes nearest to its centre."""
    if len(directions) <= CANDIDATES:
        nodes = torch.arange(len(directions), device=directions.device)
        yield nodes[first:], nodes
        return
    centres = _centres(directions, math.isqrt(len(directions)))
    cells = _nearest(directions[first:], centres)
    used, sizes = cells.unique(return_counts=True)
    members = (first + cells.argsort(stable=True)).split(sizes.tolist())
    for start in range(0, len(used), CELLS_AT_ONCE):
        some = slice(start, start + CELLS_AT_ONCE)
        candidates = (centres[used[some]] @ directions.T).topk(CANDIDATES, sorted=False).indices
        yield from zip(members[some], candidates.sort().values, strict=True)


def _centres(directions: torch.Tensor, count: int) -> torch.Tensor:
    """Spherical k-means on a sample. SciPy adds up, as a GPU's sums would differ between runs."""
    drawn = np.random.default_rng(0).permutation(len(directions))[: SAMPLED_A_CELL * count]
    sample = directions[drawn]
    centres, rows = sample[:count], sample.cpu().numpy()
    for _ in range(ROUNDS):
        places = _nearest(sample, centres).cpu().numpy(), np.arange(len(sample))
        members = csr_array((np.ones(len(sample), np.float32), places))
        centres = torch.from_numpy(unit(members @ rows)).to(sample.device)
    return centres


def _nearest(directions: torch.Tensor, centres: torch.Tensor) -> torch.Tensor:
    return torch.cat([(block @ centres.T).max(1).indices for block in directions.split(BLOCK)])
