"""Finds where a batch has far more nodes than its size would lead one to expect.

A surge of a known class and a new group both do that. But a surge's nodes look ordinary when each
is judged on its own, and a new group's do not.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from straynode.encode.cosine import exact_nearest

# The p-value up to which a node is strange, and the median for a set. A known class has 0.5.
STRANGE, STRANGE_MEDIAN = 0.15, 0.2
NEIGHBOURS, SMALLEST = 12, 4
LEAST_RISE, LEVEL = 1.5, 0.01
# A surge has a fringe that looks strange, of up to this share.
FRINGE = 1 / 3


@dataclass(frozen=True, eq=False)
class Excess:
    """Every array has an entry for each node, earlier or new.

    `p_values` are the new nodes', each judged on its own, and NaN for the earlier ones.
    `classes` are given or predicted, or -1, and `groups` are the detector's, or 0.
    """

    points: np.ndarray
    is_new: np.ndarray
    p_values: np.ndarray
    classes: np.ndarray
    groups: np.ndarray

    def find(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The new nodes of each surge, and of each new group; the largest first."""
        clumps = [nodes for nodes in self._clumps() if not self._is_fringe(nodes)]
        counted = self.classes >= 0
        for nodes in clumps:
            counted[nodes] = False
        surges, codes = [], np.unique(self.classes[counted])
        for code in codes:
            region = np.flatnonzero(counted & (self.classes == code))
            if not self._is_crowded(region, len(codes), counted):
                continue
            nodes = region[self.is_new[region]]
            # A new group has members that pass for the class nearest to it.
            larger = [at for at, clump in enumerate(clumps) if len(clump) >= len(nodes)]
            if beside := [at for at in larger if self.commonest(clumps[at]) == code]:
                clumps[beside[0]] = np.append(clumps[beside[0]], nodes)
            elif np.median(self.p_values[nodes]) <= STRANGE_MEDIAN:
                clumps.append(nodes)
            else:
                surges.append(nodes)
        return sorted(surges, key=len, reverse=True), sorted(clumps, key=len, reverse=True)

    def commonest(self, nodes: np.ndarray) -> int:
        """Of their classes."""
        return int(np.bincount(1 + self.classes[nodes]).argmax() - 1)

    def _clumps(self) -> list[np.ndarray]:
        """Strange new nodes that lie together, or in one group, where few earlier nodes do."""
        if len(strange := np.flatnonzero(self.p_values <= STRANGE)) < SMALLEST:
            return []
        near = exact_nearest(self.points, self.points[strange], NEIGHBOURS + 1)
        rows = np.repeat(np.arange(len(strange)), near.shape[1])
        steps = csr_array((np.ones(near.size), (rows, near.ravel())), (len(near), len(self.points)))
        groups, own = self.groups[strange], np.arange(len(strange))
        _, first, places = np.unique(groups, return_index=True, return_inverse=True)
        to_first = (np.ones(len(own)), (own, np.where(groups > 0, first[places], own)))
        links = steps[:, strange] + csr_array(to_first, (len(own), len(own)))
        parts = connected_components(links, directed=False)[1]
        candidates = [parts == part for part in np.flatnonzero(np.bincount(parts) >= SMALLEST)]
        return [
            strange[inside]
            for inside in candidates
            if self._is_crowded(np.unique(near[inside]), len(candidates))
        ]

    def _is_fringe(self, nodes: np.ndarray) -> bool:
        of_class = np.flatnonzero(self.classes == self.commonest(nodes))
        is_small = len(nodes) <= FRINGE * self.is_new[of_class].sum()
        return is_small and self._is_crowded(np.setdiff1d(of_class, nodes), self.classes.max() + 1)

    def _is_crowded(self, region: np.ndarray, tests: int, among: np.ndarray | None = None) -> bool:
        """Fisher's exact test, with Bonferroni's correction for so many `tests`."""
        from scipy.stats import hypergeom

        is_new = self.is_new if among is None else self.is_new[among]
        new, earlier = is_new.sum(), (~is_new).sum()
        found = self.is_new[region].sum()
        if found < SMALLEST or found * earlier < LEAST_RISE * (len(region) - found) * new:
            return False
        return bool(hypergeom.sf(found - 1, new + earlier, new, len(region)) * tests < LEVEL)
