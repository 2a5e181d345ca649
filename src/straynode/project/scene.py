"""A state beside a fit on the same nodes: all that is believed of each node."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from straynode.detect.spec import Rate
from straynode.encode.cosine import nearest
from straynode.encode.rows import by_blocks, is_large
from straynode.graph.model import Graph
from straynode.project.detector.review import Review
from straynode.project.evidence import likeliest, runner_up
from straynode.project.fits import Fit
from straynode.project.focus import VOTERS, Focus, points_of, sample_of, voted
from straynode.project.learner import NO_CLASS, Beliefs, Learner
from straynode.project.state import State
from straynode.project.suspects import find_suspects


@dataclass(frozen=True, eq=False)
class Scene:
    """The quick learner knows every verdict. The fit, which flags and groups, may lag behind."""

    state: State
    fit: Fit
    learner_of: Callable[[Self], Learner]
    name_vectors: Callable[[State, list[str]], list[np.ndarray]]

    @property
    def features(self) -> np.ndarray:
        return self.fit.saved.features

    @property
    def cleaned(self) -> list[str]:
        """The texts without markup and boilerplate."""
        return self.fit.saved.graph.texts

    @cached_property
    def learner(self) -> Learner:
        return self.learner_of(self)

    @cached_property
    def beliefs(self) -> Beliefs:
        return self._learnt(self.learner, self.state.labels)

    @cached_property
    def focus(self) -> Focus:
        """What answers a reviewer. On a large graph, `learner` and `beliefs` take too long."""
        if not is_large(size := len(self.state.graph)):
            return Focus(np.arange(size), self.learner, self.beliefs)
        nodes = sample_of(self.state, self.fit)
        texts = [self.cleaned[node] for node in nodes.tolist()]
        unlinked = csr_array((len(nodes), len(nodes)), dtype=np.float32)
        learner = Learner(self.features[nodes], unlinked, texts, self.points(nodes))
        return Focus(nodes, learner, self._learnt(learner, self.state.labels[nodes]))

    def points(self, nodes: np.ndarray) -> np.ndarray:
        """A node with no text, and no link to one, has zeros, and so no class."""
        if is_large(len(self.state.graph)):
            return by_blocks(lambda rows: points_of(self.fit, nodes[rows]), len(nodes))
        return self.learner.points[nodes]

    def chances(self, nodes: Sequence[int] | np.ndarray) -> np.ndarray:
        return self.focus.chances(np.asarray(nodes, np.int64), self.fit)

    @cached_property
    def predicted(self) -> np.ndarray:
        return likeliest(self.chances(np.arange(len(self.state.graph))))

    @cached_property
    def flagged(self) -> np.ndarray:
        """A node that has got a label since the fit is flagged no more."""
        return self.fit.by_node["flagged"] & ~self.state.is_labelled

    @cached_property
    def groups(self) -> np.ndarray:
        """Each node's group, or 0."""
        return self.fit.by_node["group"] * ~self.state.is_labelled

    @cached_property
    def suspects(self) -> dict[int, tuple[int, float]]:
        """The likelier class and the doubt, for probably wrong labels that no person has read."""
        found = find_suspects(self.learner, self.state.labels, len(self.state.classes))
        rows = zip(found.nodes.tolist(), found.likelier.tolist(), found.doubt.tolist(), strict=True)
        probable = list(rows)[: found.probable]
        return {node: (to, doubt) for node, to, doubt in probable if node not in self.state.seen}

    def class_names(self, codes: Sequence[int] | np.ndarray) -> pd.api.extensions.ExtensionArray:
        """Missing for `NO_CLASS`."""
        names = np.array([*self.state.classes, None], object)
        return pd.array(names[np.asarray(codes, np.int64)], "string")

    def table(self, nodes: np.ndarray | None = None) -> pd.DataFrame:
        """A labelled node's predicted class is its label, and has no confidence.

        The table of all nodes is worth a wait, and so never rests on a sample.
        """
        state = self.state
        if nodes is None:
            nodes = np.arange(len(state.graph))
            chances, points = self.beliefs.chances, self.learner.points
        else:
            chances, points = self.chances(nodes), self.points(nodes)
        judged, is_open = self.fit.by_node, ~state.is_labelled[nodes]
        guesses = np.where(points.any(axis=1), likeliest(chances), NO_CLASS)
        predicted = np.where(is_open, guesses, state.labels[nodes].clip(-1))
        groups = pd.Series(self.groups[nodes], dtype="Int64")
        named = {group.number: group.name for group in self.fit.saved.groups}
        columns = {
            "id": pd.array([state.graph.ids[node] for node in nodes.tolist()], "string"),
            "label": pd.array(state.names[nodes], "string"),
            "origin": pd.array(state.origins[nodes], "string"),
            "predicted_class": self.class_names(predicted),
            "confidence": np.where(
                is_open & (predicted >= 0), chances.max(axis=1, initial=0).astype(float), np.nan
            ),
            "flagged": self.flagged[nodes],
            "p_value": np.where(is_open, judged["p_value"][nodes], np.nan),
            "score": np.where(is_open, judged["score"][nodes], np.nan),
            "group": groups.where(groups > 0),
            "group_name": groups.map(named).astype("string"),
            "text": pd.array([state.graph.texts[node] for node in nodes.tolist()], "string"),
        }
        return pd.DataFrame(columns)

    def review(self) -> Review:
        """The fit's flags, with the quick learner's classes where the detector cannot know them."""
        review = self.fit.review
        nodes = pd.Index(self.state.graph.ids).get_indexer(review.flags["id"])
        # To the detector, a node with the verdict `(other)` is still unlabelled.
        is_open = ~self.state.is_labelled[nodes]
        review = replace(review, flags=review.flags[is_open].reset_index(drop=True))
        nodes = nodes[is_open]
        if not self.needs_learner:
            return review
        have_points = self.learner.points[nodes].any(axis=1, keepdims=True)
        return self._corrected(review, self.beliefs.chances[nodes] * have_points)

    def judge(
        self,
        extended: Graph,
        rate: Rate | None = None,
        cache: Path | None = None,
        own: np.ndarray | None = None,
    ) -> Review:
        """The new nodes of `extended`, each on its own."""
        saved = self.fit.saved
        if not self.needs_learner:
            return saved.score(extended, rate or saved.rate, cache, own)
        old = saved.count_old(extended)
        with TemporaryDirectory() as scratch:
            review = saved.score(extended, rate or saved.rate, cache or Path(scratch), own)
            texts, vectors = saved.read(extended.texts[old:], cache or Path(scratch), own)
        rows = pd.Index(extended.ids[old:]).get_indexer(review.flags["id"])
        are_read = np.array([own is not None or bool(texts[row].strip()) for row in rows], bool)
        return self._corrected(review, self._voted(vectors[rows]) * are_read[:, None])

    def _learnt(self, learner: Learner, labels: np.ndarray) -> Beliefs:
        classes = self.state.classes
        return learner.learn(labels, len(classes), self._names(learner), classes)

    @property
    def needs_learner(self) -> bool:
        """The detector knows no class that has a name alone, and is crude with few labels."""
        is_crude = self.fit.saved.fitted.calibration is None
        return bool(self.state.classes) and (is_crude or not self.state.sizes.all())

    def _voted(self, vectors: np.ndarray) -> np.ndarray:
        """New texts' chances of each class, from those of the nodes and names nearest to them."""
        voters, votes = self.focus.learner.features, self.focus.votes
        if (names := self._names(self.focus.learner)) is not None:
            unlabelled = self.state.sizes == 0
            voters = np.vstack([voters, names[unlabelled]])
            votes = np.vstack([votes, np.eye(len(names), dtype=np.float32)[unlabelled]])
        return voted(votes, *nearest(voters, vectors, VOTERS))

    def _corrected(self, review: Review, chances: np.ndarray) -> Review:
        """`chances` has a row for each of the flags."""
        first = likeliest(chances)
        is_better = (self.state.sizes[first] == 0) | (self.fit.saved.fitted.calibration is None)
        columns = {
            "predicted_class": self.class_names(first),
            "confidence": np.where(first >= 0, chances.max(axis=1).astype(float), np.nan),
            "runner_up": self.class_names(runner_up(chances)),
        }
        flags = review.flags
        better = {name: flags[name].mask(is_better, values) for name, values in columns.items()}
        return replace(review, flags=flags.assign(**better))

    def _names(self, learner: Learner) -> np.ndarray | None:
        """A class that was not given by name gets the mean text, which says nothing."""
        state = self.state
        if not (named := state.log.named_classes) or state.nodes.base.reading.encoder is None:
            return None
        vectors = np.tile(learner.mean_text, (len(state.classes), 1))
        for name, vector in zip(named, self.name_vectors(state, named), strict=True):
            vectors[state.code(name)] = vector
        return vectors
