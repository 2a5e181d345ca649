"""The nodes that the review loop learns from after each verdict: all, or a large graph's sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from straynode.detect.copies import SET_APART
from straynode.detect.ridge import small_classes_first
from straynode.encode.cosine import unit
from straynode.encode.rows import Rows, by_blocks, to_bytes
from straynode.encode.similar import TextIndex
from straynode.graph.model import UNLABELLED
from straynode.project.fits import Fit
from straynode.project.learner import OTHER, Beliefs, Learner
from straynode.project.state import State

# How many nodes of each kind a sample has. A class with few labels keeps them all.
LATEST_VERDICTS, LABELLED, HIGHEST_SCORES, AT_RANDOM = 1_000, 2_500, 1_500, 3_500
FEW_LABELS = 30
# Of a text's nearest texts, one whose cosine is this much lower counts 1 / e as much.
VOTERS, FALL_OFF = 15, 0.05
VOTERS_SEARCHED, VOTED_AT_ONCE = 1_500, 65_536


@dataclass(frozen=True, eq=False)
class Focus:
    """`learner` and `beliefs` have a row for each of the sorted `nodes`."""

    nodes: np.ndarray
    learner: Learner
    beliefs: Beliefs

    def places_of(self, nodes: np.ndarray) -> np.ndarray:
        """Those that are not among them are left out."""
        return self.nodes.searchsorted(nodes[np.isin(nodes, self.nodes)])

    def chances(self, nodes: np.ndarray, fit: Fit) -> np.ndarray:
        """A node outside the sample gets those of the nearest ones within it."""
        places = self.nodes.searchsorted(nodes).clip(max=len(self.nodes) - 1)
        chances, is_outside = self.beliefs.chances[places], self.nodes[places] != nodes
        if len(others := nodes[is_outside]):

            def of(rows: slice) -> np.ndarray:
                count = min(VOTERS, len(self.nodes))
                return voted(self.votes, *self._index.search(points_of(fit, others[rows]), count))

            chances[is_outside] = by_blocks(of, len(others), VOTED_AT_ONCE)
        return chances

    @cached_property
    def votes(self) -> np.ndarray:
        """Each node's chances, which are certain for a labelled one."""
        labels, chances = self.beliefs.labels, self.beliefs.chances
        return np.where(
            labels[:, None] >= 0, labels[:, None] == np.arange(chances.shape[1]), chances
        )

    @cached_property
    def _index(self) -> TextIndex:
        return TextIndex.of(Rows(to_bytes(self.learner.points)), VOTERS_SEARCHED)


def voted(votes: np.ndarray, near: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """The weighted mean of the `votes` of each query's `near` voters."""
    return np.einsum("nv,nvc->nc", softmax(cosines / FALL_OFF, axis=1), votes[near])


def sample_of(state: State, fit: Fit) -> np.ndarray:
    """The same nodes from one verdict to the next, but that new ones follow those that got one."""
    labels, copies = state.labels, fit.saved.fitted.copies
    seen = sorted(state.seen, key=lambda node: state.seen[node].step.number)[-LATEST_VERDICTS:]
    taught = np.where(labels == OTHER, len(state.classes), labels)
    labelled = small_classes_first(taught)
    few = labelled[np.bincount(taught[labelled])[taught[labelled]] <= FEW_LABELS]
    # Originals are in no order, so the first ones are a random sample.
    free = np.delete(copies.originals, copies.places_of(np.flatnonzero(labels != UNLABELLED)))
    highest = free[np.argsort(-fit.by_node["score"][free], kind="stable")[:HIGHEST_SCORES]]
    parts = np.array(seen, np.int64), labelled[:LABELLED], few, highest, free[:AT_RANDOM]
    return np.unique(np.concatenate(parts))


def points_of(fit: Fit, nodes: np.ndarray) -> np.ndarray:
    """A sample has hardly a link, so `blend`'s view of a node's surroundings stands in for them."""
    features, fitted = fit.saved.features, fit.saved.fitted
    places, points, around = fitted.copies.place[nodes], fitted.points, fitted.surroundings
    if points is None or around is None:
        found = unit(features[nodes] - features[:: 1 + len(features) // AT_RANDOM].mean(axis=0))
    else:
        found = unit(points[places] + unit(around[places]))
    return found * (places != SET_APART)[:, None]
