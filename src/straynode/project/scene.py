"""A state beside a fit on the same nodes: all that is believed of each node."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from straynode.detect.spec import Rate
from straynode.encode.cosine import nearest
from straynode.graph.model import Graph
from straynode.project.detector.review import Review
from straynode.project.evidence import likeliest
from straynode.project.fits import Fit
from straynode.project.learner import NO_CLASS, Beliefs, Learner
from straynode.project.state import State
from straynode.project.suspects import find_suspects

# Of a new text's nearest texts, one whose cosine is this much lower counts 1 / e as much.
VOTERS, FALL_OFF = 15, 0.05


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
        classes = self.state.classes
        return self.learner.learn(self.state.labels, len(classes), self._names, classes)

    @cached_property
    def flagged(self) -> np.ndarray:
        """A node that has got a label since the fit is flagged no more."""
        return self.fit.by_node["flagged"].to_numpy() & ~self.state.is_labelled

    @cached_property
    def groups(self) -> np.ndarray:
        """Each node's group, or 0."""
        return self.fit.by_node["group"].fillna(0).to_numpy(np.int64) * ~self.state.is_labelled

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
        """A labelled node's predicted class is its label, and has no confidence."""
        state = self.state
        nodes = np.arange(len(state.graph)) if nodes is None else nodes
        judged, is_open = self.fit.by_node.iloc[nodes], ~state.is_labelled[nodes]
        guesses = np.where(self._have_points(nodes), self.beliefs.predicted[nodes], NO_CLASS)
        predicted = np.where(is_open, guesses, state.labels[nodes].clip(-1))
        groups = pd.Series(self.groups[nodes], dtype="Int64")
        named = {group.number: group.name for group in self.fit.review.groups}
        columns = {
            "id": pd.array([state.graph.ids[node] for node in nodes.tolist()], "string"),
            "label": pd.array(state.names[nodes], "string"),
            "origin": pd.array(state.origins[nodes], "string"),
            "predicted_class": self.class_names(predicted),
            "confidence": np.where(
                is_open & (predicted >= 0), self.beliefs.confidence[nodes].astype(float), np.nan
            ),
            "flagged": self.flagged[nodes],
            "p_value": np.where(is_open, judged["p_value"], np.nan),
            "score": np.where(is_open, judged["score"], np.nan),
            "group": groups.where(groups > 0),
            "group_name": groups.map(named).astype("string"),
            "text": pd.array([state.graph.texts[node] for node in nodes.tolist()], "string"),
        }
        return pd.DataFrame(columns)

    def review(self) -> Review:
        """The fit's flags, with the quick learner's classes where the detector cannot know them."""
        review = self.fit.review
        if not self.needs_learner:
            return review
        nodes = pd.Index(self.state.graph.ids).get_indexer(review.flags["id"])
        chances = self.beliefs.chances[nodes] * self._have_points(nodes)[:, None]
        return self._corrected(review, chances)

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

    def _have_points(self, nodes: np.ndarray) -> np.ndarray:
        """A node with no text, and no link to one, has no point and so no class."""
        return self.learner.points[nodes].any(axis=1)

    @property
    def needs_learner(self) -> bool:
        """The detector knows no class that has a name alone, and is crude with few labels."""
        is_crude = self.fit.saved.fitted.calibration is None
        return bool(self.state.classes) and (is_crude or not self.state.sizes.all())

    def _voted(self, vectors: np.ndarray) -> np.ndarray:
        """New texts' chances of each class, from those of the nodes and names nearest to them."""
        labels, certain = self.state.labels, np.eye(len(self.state.classes), dtype=np.float32)
        chances = np.where(labels[:, None] >= 0, certain[labels.clip(0)], self.beliefs.chances)
        voters = self.features
        if self._names is not None:
            unlabelled = self.state.sizes == 0
            voters = np.vstack([voters, self._names[unlabelled]])
            chances = np.vstack([chances, certain[unlabelled]])
        near, cosines = nearest(voters, vectors, VOTERS)
        return np.einsum("nv,nvc->nc", softmax(cosines / FALL_OFF, axis=1), chances[near])

    def _corrected(self, review: Review, chances: np.ndarray) -> Review:
        """`chances` has a row for each of the flags."""
        first = likeliest(chances)
        second = likeliest(np.where(np.arange(chances.shape[1]) == first[:, None], 0, chances))
        is_better = (self.state.sizes[first] == 0) | (self.fit.saved.fitted.calibration is None)
        columns = {
            "predicted_class": self.class_names(first),
            "confidence": np.where(first >= 0, chances.max(axis=1).astype(float), np.nan),
            "runner_up": self.class_names(second),
        }
        flags = review.flags
        better = {name: flags[name].mask(is_better, values) for name, values in columns.items()}
        return replace(review, flags=flags.assign(**better))

    @cached_property
    def _names(self) -> np.ndarray | None:
        """A class that was not given by name gets the mean text, which says nothing."""
        state = self.state
        if not (named := state.log.named_classes) or state.nodes.base.reading.encoder is None:
            return None
        vectors = np.tile(self.features.mean(axis=0), (len(state.classes), 1))
        for name, vector in zip(named, self.name_vectors(state, named), strict=True):
            vectors[state.code(name)] = vector
        return vectors
