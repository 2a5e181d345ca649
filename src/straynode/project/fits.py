"""The detector that has learnt from a project's verdicts and added nodes."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from straynode.detect.fitting import Reviewed
from straynode.detect.groups import Group, name_from, numbered
from straynode.errors import InputError
from straynode.files import Arrays
from straynode.fingerprint import fingerprint, hash_bytes
from straynode.graph.columns import show
from straynode.graph.model import UNLABELLED, Graph
from straynode.project import audit, learner
from straynode.project.database import VECTOR
from straynode.project.detector.cleaning import changed_texts
from straynode.project.detector.review import Review, outcomes
from straynode.project.detector.saved import SavedDetector
from straynode.project.log import LLM
from straynode.project.state import State

# Among a refitted detector's checks: what it was fitted on, and the highest number that a group of
# any earlier fit had.
MADE_FROM, LAST_GROUP = "project", "last_group"


@dataclass(frozen=True, eq=False)
class Lesson:
    """What a detector is to learn. `picked` nodes never calibrate it, and `audited` ones do."""

    graph: Graph
    picked: np.ndarray
    audited: np.ndarray
    strays: np.ndarray
    made_from: dict[str, str]
    is_the_files: bool


@dataclass(frozen=True, eq=False)
class Fit:
    saved: SavedDetector
    made_from: dict[str, str]

    @cached_property
    def review(self) -> Review:
        return self.saved.review()

    @cached_property
    def by_node(self) -> Arrays:
        """An entry for each node, with no score, p-value or group where it was not judged."""
        saved = self.saved
        found, columns = outcomes(saved.graph, saved.fitted, saved.rate, saved.groups), {}
        for name, none in {
            "score": np.nan,
            "p_value": np.nan,
            "flagged": False,
            "group": 0,
        }.items():
            columns[name] = np.full(len(saved.graph), none)
            columns[name][found["node"]] = found[name]
        return columns

    @property
    def is_calibrated(self) -> bool:
        return not np.isnan(self.by_node["p_value"]).all()


def lesson_of(state: State) -> Lesson:
    kept = np.flatnonzero(state.sizes)
    labels = np.where(state.labels >= 0, np.searchsorted(kept, state.labels), UNLABELLED)
    graph = replace(state.graph, labels=labels, classes=[state.classes[code] for code in kept])
    # A label of the files that a reviewer confirmed is as random as it was.
    given = [
        node
        for node, verdict in state.verdicts.items()
        if not (verdict.confirms_file and state.file_label(node) == state.names[node])
    ]
    taught = np.intersect1d(given, np.flatnonzero(labels >= 0)).astype(np.int64)
    audited = np.intersect1d(taught, [each.node for each in audit.sample(state)]).astype(np.int64)
    strays = np.flatnonzero((state.labels == learner.OTHER) & (state.origins != LLM))
    roles = (np.setdiff1d(taught, audited), audited, strays)
    contents = [graph.classes, *(hash_bytes(part.tobytes()) for part in (labels, *roles))]
    made_from = nodes_of(state) | {"labels": fingerprint(contents)}
    base = state.nodes.base.graph
    is_the_files = (
        state.nodes.are_the_files
        and graph.classes == base.classes
        and np.array_equal(labels, base.labels)
        and not any(map(len, roles))
    )
    return Lesson(graph, *roles, made_from, is_the_files)


def nodes_of(state: State) -> dict[str, str]:
    return {"base": state.nodes.key[0], "added": fingerprint(state.nodes.key[1])}


def fit_of(saved: SavedDetector) -> Fit:
    return Fit(saved, saved.checks.get(MADE_FROM, {}))


def refit(state: State, last: Fit | None, cache: Path | None) -> Fit:
    """The files' algorithm on the state. Groups keep the numbers and names that `last` gave."""
    base, lesson = state.nodes.base, lesson_of(state)
    before = last.saved if last else base
    highest = max([before.checks.get(LAST_GROUP, 0), *(group.number for group in before.groups)])
    checks = base.checks | {MADE_FROM: lesson.made_from, LAST_GROUP: highest}
    if lesson.is_the_files:
        groups = _with_llm_names(numbered(base.groups, before.groups, highest), base)
        return fit_of(replace(base, checks=checks, groups=groups))
    reader = _reader(state, last)
    texts, features = _read(state, reader, last, cache)
    graph = replace(lesson.graph, texts=texts)
    reviewed = Reviewed(lesson.picked, lesson.audited, lesson.strays)
    saved = reader.refit(graph, features, reviewed, before.groups, highest)
    groups = _with_llm_names(saved.groups, base)
    return fit_of(
        replace(saved, checks=checks, groups=groups, originals=changed_texts(state.graph, graph))
    )


def _with_llm_names(groups: list[Group], base: SavedDetector) -> list[Group]:
    """A name that `detect --llm` has paid for replaces one made of key terms."""
    written = [group for group in base.groups if group.name != name_from(group.terms)]
    names = {tuple(group.typical): group.name for group in numbered(groups, written, 0)}
    return [
        replace(group, name=names[tuple(group.typical)])
        if group.name == name_from(group.terms)
        else group
        for group in groups
    ]


def _reader(state: State, last: Fit | None) -> SavedDetector:
    """The files' detector, which also leaves out the boilerplate that came with added nodes."""
    base = state.nodes.base
    added, cleaner = state.graph.texts[len(base.graph) :], base.reading.cleaner
    if not added or cleaner is None:
        return base
    if last and nodes_of(state).items() <= last.made_from.items():
        cleaner = last.saved.reading.cleaner
    else:
        cleaner = cleaner.extended(base.graph.texts, added)
    if cleaner == base.reading.cleaner:
        return base
    return replace(base, reading=replace(base.reading, cleaner=cleaner))


def _read(
    state: State, base: SavedDetector, last: Fit | None, cache: Path | None
) -> tuple[list[str], np.ndarray]:
    """Each node's cleaned text and vector. The last fit has most, unless `detect` has run since."""
    known = base
    if base.reading.encoder and last and last.made_from.get("base") == state.nodes.key[0]:
        old = list(map(last.saved.original_text, range(len(last.saved.graph))))
        cleans_alike = last.saved.reading.cleaner == base.reading.cleaner
        known = last.saved if cleans_alike and state.graph.texts[: len(old)] == old else base
    if not (rest := state.graph.texts[len(known.graph) :]):
        return known.graph.texts, known.features
    texts, vectors = base.read(rest, cache, None if base.reading.encoder else _own_vectors(state))
    return known.graph.texts + texts, np.concatenate([known.features, vectors])


def _own_vectors(state: State) -> np.ndarray:
    base = state.nodes.base
    vectors = [np.frombuffer(stored or b"", VECTOR) for stored in state.nodes.vectors]
    added = zip(state.graph.ids[len(base.graph) :], vectors, strict=True)
    if unfit := [id_ for id_, vector in added if len(vector) != base.features.shape[1]]:
        raise InputError(
            f"nodes that were added ({show(unfit)}) have no embeddings like the files': put them "
            "in the files and run `detect` again, or undo their step"
        )
    return np.array(vectors, np.float32)
