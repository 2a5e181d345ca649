"""A state beside a fit on the same nodes: all that is believed of each node."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
import pandas as pd

from straynode.detect.review import Review
from straynode.detect.spec import Rate
from straynode.graph.model import UNLABELLED, Graph
from straynode.project.fits import Fit
from straynode.project.learner import Beliefs, Learner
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
        return self.learner.learn(self.state.labels, len(self.state.classes), self._names)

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
        predicted = np.where(is_open, self.beliefs.predicted[nodes], state.labels[nodes].clip(-1))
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
        """The fit's flags, with the classes that `table` predicts."""
        return self._predicting(self.fit.review, self.state.graph, self.beliefs)

    @property
    def needs_learner(self) -> bool:
        """The detector knows no class that has a name alone."""
        return not self.state.sizes.all()

    def judge(
        self,
        extended: Graph,
        rate: Rate | None = None,
        cache: Path | None = None,
        own: np.ndarray | None = None,
    ) -> Review:
        """The nodes that `extended` has after the project's, each on its own."""
        saved = self.fit.saved
        if not self.needs_learner:
            return saved.score(extended, rate or saved.rate, cache, own)
        with TemporaryDirectory() as scratch:
            cache = cache or Path(scratch)
            review = saved.score(extended, rate or saved.rate, cache, own)
            vectors = saved.read(extended.texts[len(saved.graph) :], cache, own)[1]
        learner = Learner(np.vstack([self.features, vectors]), extended.adjacency, extended.texts)
        labels = np.append(self.state.labels, np.full(len(vectors), UNLABELLED))
        beliefs = learner.learn(labels, len(self.state.classes), self._names)
        return self._predicting(review, extended, beliefs)

    def _predicting(self, review: Review, graph: Graph, beliefs: Beliefs) -> Review:
        nodes = pd.Index(graph.ids).get_indexer(review.flags["id"])
        flags = review.flags.assign(
            predicted_class=self.class_names(beliefs.predicted[nodes]),
            confidence=beliefs.confidence[nodes].astype(float),
            runner_up=self.class_names(beliefs.runner_up[nodes]),
        )
        return replace(review, flags=flags)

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
