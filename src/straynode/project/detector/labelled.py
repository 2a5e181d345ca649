"""The labelled texts, as far as they explain a flag or show a new text to be a copy."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from straynode.detect.copies import (
    NEAR,
    SET_APART,
    Copies,
    is_near_copy,
    text_keys,
    typical_distance,
)
from straynode.detect.ridge import small_classes_first
from straynode.detect.task import Arrivals
from straynode.encode.cosine import cosines
from straynode.encode.rows import Matrix, Rows, is_large, to_bytes
from straynode.encode.similar import NOBODY, TextIndex
from straynode.files import rows_of
from straynode.graph.model import UNLABELLED, Graph

NEAREST = 3
LABELS_SEARCHED, CANDIDATES_IF_LARGE = 10_000, 1_200


@dataclass(frozen=True, eq=False)
class Labelled:
    """`index` holds the vectors of `nodes`, which are labelled and no copies of each other.

    `keys` are the sorted hashes of the texts whose set of copies has a label, and `owners` the
    first node with each. `origin` is the labelled mean, and `scale` the typical distance.
    """

    nodes: np.ndarray
    index: TextIndex
    keys: np.ndarray
    owners: np.ndarray
    origin: np.ndarray
    scale: float

    @classmethod
    def of(cls, graph: Graph, features: np.ndarray, copies: Copies) -> Self:
        labels, place = graph.labels, copies.place
        labelled = np.flatnonzero((labels != UNLABELLED) & (place != SET_APART))
        ids = np.array([graph.ids[node] for node in labelled.tolist()], object)
        is_copy = copies.originals[place[labelled]] != labelled
        labelled = labelled[np.lexsort([ids.argsort().argsort(), is_copy])]
        places, firsts = np.unique(place[labelled], return_index=True)
        nodes = labelled[firsts][small_classes_first(labels[labelled[firsts]])[:LABELS_SEARCHED]]
        vectors, large = features[nodes], is_large(len(graph))
        owners = np.flatnonzero(np.isin(place, places))
        keys = text_keys([graph.texts[node] for node in owners.tolist()])
        keys, firsts = np.unique(keys, return_index=True)
        return cls(
            nodes=nodes,
            index=TextIndex.of(Rows(to_bytes(vectors)), CANDIDATES_IF_LARGE)
            if large
            else TextIndex.of(vectors, LABELS_SEARCHED),
            keys=keys,
            owners=owners[firsts],
            origin=features[copies.originals[places]].sum(axis=0) / max(len(places), 1),
            scale=typical_distance(features, copies.originals) if len(places) else 1,
        )

    def nearest(self, queries: Matrix) -> np.ndarray:
        """For each query the nodes with the most similar texts, nearest first."""
        return self.nodes[self.index.search(queries, min(NEAREST, len(self.nodes)))[0]]

    def copied(
        self, arrivals: Arrivals, nearest: np.ndarray, texts: list[str], features: np.ndarray
    ) -> np.ndarray:
        """The fitted node that each new one is a copy of, or `NOBODY`."""
        keys, copied = text_keys(arrivals.texts), np.full(len(nearest), NOBODY)
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        same = np.where(self.keys[places] == keys, self.owners[places], nearest)
        # With a user's own vectors, the node with the same text need not be the copy.
        for nodes in (nearest, same):
            distances = (1 - cosines(arrivals.features, rows_of(features, nodes))) / self.scale
            for row in np.flatnonzero(distances <= NEAR).tolist():
                if is_near_copy(arrivals.texts[row], texts[nodes[row]], distances[row]):
                    copied[row] = nodes[row]
        return copied
