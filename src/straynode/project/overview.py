"""What a reviewer looks up: one node, the classes, the groups, a search, and the progress."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from straynode.errors import InputError
from straynode.graph.columns import counted, fold
from straynode.graph.model import UNLABELLED
from straynode.project import audit, learner, queue
from straynode.project.detector.review import as_records
from straynode.project.evidence import likeliest
from straynode.project.log import FILE, LLM, OTHER, REVIEWER, UNDOABLE, Log
from straynode.project.scene import Scene
from straynode.project.state import State, digest

NEIGHBOURS_SHOWN, CLASSES_SHOWN = 20, 5


@dataclass(frozen=True)
class Progress:
    """`labelled` counts by origin, `(other)` included. `flagged` and `groups` are the last fit's.

    `idle` verdicts are on ids that no node has now, and `outdated` ones on texts that have changed.
    """

    nodes: int
    labelled: dict[str, int]
    unlabelled: int
    skipped: int
    other: int
    classes: int
    new_classes: list[str]
    flagged: int
    groups: int
    calibrated: bool
    idle: int
    outdated: int
    audit: audit.Audit

    def __str__(self) -> str:
        counts = self.labelled
        lines = [
            f"{counted(self.nodes, 'node')}: {counts[FILE]:,} labelled in the files, "
            f"{counts[REVIEWER]:,} by reviewers, {counts[LLM]:,} by an LLM, and "
            f"{self.unlabelled:,} unlabelled. Classes: {self.classes:,}, of which "
            f"{len(self.new_classes):,} new."
        ]
        if self.idle:
            lines.append(f"Verdicts kept for ids that no node has now: {self.idle:,}.")
        if self.outdated:
            lines.append(f"Verdicts in force on texts that have changed since: {self.outdated:,}.")
        return "\n".join(filter(None, [*lines, str(self.audit)]))


def progress(scene: Scene) -> Progress:
    state = scene.state
    origins, texts = (FILE, REVIEWER, LLM), state.graph.texts
    return Progress(
        nodes=len(state.graph),
        labelled={origin: int(np.count_nonzero(state.origins == origin)) for origin in origins},
        unlabelled=int(np.count_nonzero(~state.is_labelled)),
        skipped=int(np.count_nonzero(state.labels == learner.SKIPPED)),
        other=int(np.count_nonzero(state.labels == learner.OTHER)),
        classes=len(state.classes),
        new_classes=[name for name, new in zip(state.classes, _are_new(state), strict=True) if new],
        flagged=int(scene.flagged.sum()),
        groups=len(np.unique(scene.groups[scene.groups > 0])),
        calibrated=scene.fit.is_calibrated,
        idle=len(state.log.verdicts.keys() - state.nodes.index.keys()),
        outdated=sum(each.text_digest != digest(texts[at]) for at, each in state.verdicts.items()),
        audit=audit.measure(state),
    )


def classes(scene: Scene) -> pd.DataFrame:
    state = scene.state

    def count(codes: np.ndarray) -> np.ndarray:
        return np.bincount(codes[codes >= 0], minlength=len(state.classes))

    columns = {"class": pd.array(state.classes, "string"), "labelled": state.sizes}
    columns |= {by: count(state.labels[state.origins == by]) for by in (FILE, REVIEWER, LLM)}
    columns["predicted"] = count(scene.predicted[~state.is_labelled & ~scene.flagged])
    return pd.DataFrame(columns | {"new": _are_new(state)})


def groups(scene: Scene) -> pd.DataFrame:
    rows = []
    for group in scene.fit.saved.groups:
        if len(nodes := np.flatnonzero(scene.groups == group.number)):
            usual = np.bincount(1 + likeliest(scene.chances(nodes))).argmax() - 1
            suggested = scene.state.classes[usual] if usual >= 0 else None
            rows.append(
                [group.number, group.name, len(nodes), group.terms, group.typical, suggested]
            )
    columns = ["group", "name", "size", "terms", "typical", "suggested_class"]
    return pd.DataFrame(rows, columns=columns).sort_values(
        "size", ascending=False, kind="stable", ignore_index=True
    )


def node(scene: Scene, place: int) -> dict[str, Any]:
    state = scene.state
    linked = state.graph.adjacency[[place]].indices
    # Labelled neighbours say most.
    shown = linked[np.argsort(~state.is_labelled[linked], kind="stable")[:NEIGHBOURS_SHOWN]]
    nearest = queue.nearest_labelled(scene, [place])[0]
    own, *others = records(scene.table(np.array([place, *nearest, *shown], np.int64)))
    chances = scene.chances([place])[0]
    order = np.argsort(-chances, kind="stable")[:CLASSES_SHOWN]
    return own | {
        "skipped": bool(state.labels[place] == learner.SKIPPED),
        "suggestions": [
            {"class": state.classes[code], "confidence": float(chances[code])} for code in order
        ],
        "nearest": others[: len(nearest)],
        "neighbours": others[len(nearest) :],
        "degree": len(linked),
    }


def search(scene: Scene, query: str, label: str | None, limit: int) -> pd.DataFrame:
    state = scene.state
    if limit < 0:
        raise InputError(f"the limit must not be negative, and is {limit}")
    allowed = np.ones(len(state.graph), bool)
    if label is not None:
        code = learner.OTHER if fold(label) == OTHER else state.code(label)
        allowed = np.where(state.is_labelled, state.labels, scene.predicted) == code
    words, texts = fold(query).split(), state.nodes.folded_texts
    exact = state.nodes.index.get(query.strip(), -1)
    found = [
        at
        for at in np.flatnonzero(allowed).tolist()
        if at == exact or all(word in texts[at] for word in words)
    ]
    found.sort(key=lambda at: (at != exact, label is not None and not state.is_labelled[at]))
    table = scene.table(np.array(found[:limit], np.int64))
    table.attrs["matches"] = len(found)
    return table


def history(log: Log) -> pd.DataFrame:
    rows = [
        [step.number, step.time, step.origin, step.author, str(step), step.number in log.undone]
        for step in log.steps
        if step.kind in UNDOABLE
    ]
    return pd.DataFrame(rows, columns=["step", "time", "origin", "author", "what", "undone"])


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return as_records({str(name): values for name, values in table.items()})


def _are_new(state: State) -> np.ndarray:
    """Which classes neither the files nor the list of names has."""
    graph = state.graph
    present = np.unique(graph.labels[graph.labels != UNLABELLED])
    names = [
        *(state.log.renamed(graph.classes[code]) for code in present),
        *state.log.named_classes,
    ]
    names += [state.names[at] for at, each in state.verdicts.items() if each.step.origin == FILE]
    old = set(map(fold, set(names)))
    return np.array([fold(name) not in old for name in state.classes], bool)
