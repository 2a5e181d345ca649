"""Fits `blend`, scores new nodes one by one, and holds labels out through the same code."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from straynode.detect.algorithm import Attempt, Evidence
from straynode.detect.blend.classes import Clouds, with_plain_members
from straynode.detect.blend.model import ROUGH_RESTART, WEIGHTS, Model
from straynode.detect.blend.vectors import text_vectors
from straynode.detect.blend.walk import Ground, Nodes, smooth
from straynode.detect.folds import NO_NODES, Fold
from straynode.detect.packing import pack
from straynode.detect.ridge import blind_outputs
from straynode.detect.sampling import Fits, Sampling, check_sampling
from straynode.detect.task import Arrivals, Outliers, Scores
from straynode.encode.rows import Matrix
from straynode.errors import InputError
from straynode.graph.model import UNLABELLED, Graph
from straynode.threads import side_by_side

PARTS = (*WEIGHTS, "words", "links", "link_trust", "smoothing", "filling", "check")
# What a new node's text says travels this far along links among new nodes.
HOPS = 4
AROUND_RESTART, DOUBT_RESTART = 0.12, 0.3
# A new node with few links is ranked against fitted nodes that were cut down to as few.
LINK_COUNTS = (0, 1, 3, np.inf)


@dataclass(frozen=True, eq=False)
class Blend:
    ground: Ground
    model: Model

    def score(self, arrivals: Arrivals) -> Scores:
        """Each node against the fitted ones. Other new nodes count only if it links to them."""
        nodes = self.ground.place(arrivals.texts, arrivals.features, arrivals.to_old)
        own, outputs = self.model.evidence(nodes)
        signals = self.model.signals(nodes, own)
        if len(linked := np.flatnonzero(np.diff(arrivals.among.indptr))):
            signals[linked], outputs[linked] = self._with_links(arrivals, nodes, signals, linked)
        return self.model.scores(signals, outputs)

    def judge(self, arrivals: Arrivals) -> Evidence:
        """Links to new nodes together count as one, if they lead on to fitted nodes.

        Otherwise no label vouches for the node, and it stands with those that have no links.
        """
        to_old = np.diff(arrivals.to_old.indptr)
        leads_on = np.zeros(len(to_old), bool)
        for _ in range(HOPS - 1):
            leads_on = arrivals.among @ ((to_old > 0) | leads_on) > 0
        standing = np.searchsorted(LINK_COUNTS, to_old + leads_on)
        return replace(_evidence(self.score(arrivals)), standing=standing)

    def _with_links(
        self, arrivals: Arrivals, nodes: Nodes, signals: np.ndarray, linked: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Evidence on the `linked` new nodes, with the others standing in as fitted ones."""
        used = np.union1d(nodes.similar, arrivals.to_old.indices)
        ground = self.ground.beside(used, nodes, arrivals.degrees)
        nodes = replace(nodes, similar=used.searchsorted(nodes.similar))
        nodes = ground.relink(nodes, linked, arrivals.links(used)[linked])
        width = self.model.passed_on.shape[1]
        model = replace(
            self.model,
            passed_on=np.vstack([self.model.passed_on[used], signals[:, :width]]),
            counted=np.pad(self.model.counted[used], (0, len(signals)), constant_values=1),
            strangeness=self.model.strangeness[used],
        )
        own, outputs = model.evidence(nodes)
        for _ in range(HOPS):
            signals = model.signals(nodes, own)
            model.passed_on[len(used) + linked] = signals[:, :width]
        return signals, outputs


@dataclass(frozen=True, eq=False)
class Learning:
    """What fits with different labels on one graph have in common."""

    graph: Graph
    ground: Ground
    nodes: Nodes
    outliers: tuple[np.ndarray, list[str]] | None
    without: str

    @classmethod
    def of(
        cls, graph: Graph, features: Matrix, given: Outliers | None = None, without: str = ""
    ) -> Self:
        if without and without not in PARTS:
            raise InputError(f"blend has no part {without!r}: choose from {', '.join(PARTS)}")
        ground, nodes = Ground.of(graph, features, without)
        outliers = None
        if given and given.texts:
            outliers = text_vectors(ground.space, given.texts, given.features), given.categories
        return cls(graph, ground, nodes, outliers, without)

    def check(self, labels: np.ndarray, reviewed: np.ndarray = NO_NODES) -> Sampling:
        if self.without == "check":
            return Sampling.at_random(labels != UNLABELLED, reviewed)
        nodes, classes = self.nodes, len(self.graph.classes)
        outputs = blind_outputs(labels, classes, nodes.vectors, nodes.context)
        fit = outputs.max(axis=1)
        told = np.where(labels != UNLABELLED, 1, fit)[:, None]
        around = (nodes.walk @ smooth(nodes.walk, told, AROUND_RESTART))[:, 0]
        graph, outputs = replace(self.graph, labels=labels), smooth(nodes.walk, outputs, 0.5)
        rough = -smooth(nodes.walk, fit[:, None], ROUGH_RESTART)[:, 0]
        members = with_plain_members(labels, outputs.argmax(axis=1), rough)
        parts = nodes.points, nodes.context
        doubt = Clouds.fit(members, nodes.features, *parts).doubt(*parts)
        certainty = -smooth(nodes.walk, doubt[:, None], DOUBT_RESTART)[:, 0]
        return check_sampling(graph, outputs, nodes.similar, reviewed, Fits(fit, around, certainty))

    def learn(self, labels: np.ndarray, sampling: Sampling) -> tuple[Model, Scores]:
        classes = len(self.graph.classes)
        return Model.learn(self.nodes, labels, classes, sampling, self.outliers, self.without)

    def attempt(self, folds: list[Fold], reviewed: np.ndarray, crowd: np.ndarray) -> Attempt:
        """One model judges every node. Each fold's only says how known nodes score."""
        labels = self.graph.labels
        sampling = self.check(labels, reviewed)

        def blind(fold: Fold) -> tuple[np.ndarray, np.ndarray]:
            fewer = labels.copy()
            fewer[fold.held] = UNLABELLED
            kept = 1 - len(fold.held) / np.count_nonzero(labels != UNLABELLED)
            model, found = self.learn(fewer, replace(sampling, chance=kept * sampling.chance))
            return self._by_standing(model, found, fold.held), _evidence(found, fold.held).outputs

        others = (partial(blind, fold) for fold in folds)
        (model, scores), *held = side_by_side(partial(self.learn, labels, sampling), *others)
        held_scores, held_outputs = zip(*held, strict=True)
        return Attempt(
            evidence=_evidence(scores),
            sampling=sampling,
            models=pack(Blend(self.ground, model)),
            held=np.concatenate([fold.held for fold in folds]),
            held_scores=np.hstack(held_scores),
            held_outputs=np.vstack(held_outputs),
            crowd_scores=self._by_standing(model, scores, crowd),
        )

    def _by_standing(self, model: Model, scores: Scores, rows: np.ndarray) -> np.ndarray:
        """The scores of `rows` had they come as new nodes with each of `LINK_COUNTS`, and as is."""
        links, found = self.graph.adjacency[rows], np.zeros((len(LINK_COUNTS), len(rows)))
        degrees = np.diff(links.indptr)
        places = np.arange(links.nnz) - np.repeat(links.indptr[:-1], degrees)
        for standing, count in enumerate(LINK_COUNTS):
            # A node with no more links than the last standing allowed scores as it did there.
            changed = np.flatnonzero(degrees > (LINK_COUNTS[standing - 1] if standing else -1))
            kept = links.data * (places < count), links.indices, links.indptr
            fewer = csr_array(kept, links.shape)[changed]
            fewer.eliminate_zeros()
            nodes = self.ground.relink(self.nodes, rows[changed], fewer)
            own, outputs = model.evidence(nodes)
            found[standing:, changed] = model.scores(model.signals(nodes, own), outputs).score
        return np.vstack([found, scores.score[rows]])


def _evidence(scores: Scores, rows: np.ndarray | slice = slice(None)) -> Evidence:
    assert scores.outputs is not None
    strongest = np.column_stack([values[rows] for values in scores.signals.values()]).argmax(axis=1)
    names = np.array(list(scores.signals), object)
    return Evidence(scores.score[rows], scores.outputs[rows], names[strongest])
