"""What to review next, as a table with all that a reviewer needs to answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from straynode.detect.ridge import small_classes_first
from straynode.encode.cosine import exact_nearest, unit
from straynode.errors import InputError
from straynode.project.detector.labelled import LABELS_SEARCHED, NEAREST
from straynode.project.detector.review import excerpt
from straynode.project.evidence import likeliest
from straynode.project.log import FILE, LLM
from straynode.project.picking import Pick, pick
from straynode.project.scene import Scene

LABELLED_BY = {FILE: "in the file", LLM: "by the LLM"}


def most_instructive(scene: Scene, count: int, taken: Sequence[int]) -> list[Pick]:
    state = scene.state
    given = {node: state.log.skips[state.graph.ids[node]] for node in state.skipped}
    given |= state.verdicts
    reviewed = np.array(sorted(given, key=lambda node: given[node].step.number), np.int64)
    focus = scene.focus
    scores = scene.fit.by_node["score"][focus.nodes]
    picks = pick(
        focus.learner,
        focus.beliefs,
        state.classes,
        count,
        reviewed=focus.places_of(reviewed),
        scores=scores if np.isfinite(scores).any() else None,
        taken=focus.places_of(np.array(taken, np.int64)).tolist(),
    )
    return [replace(each, node=int(focus.nodes[each.node])) for each in picks]


def at_random(scene: Scene, nodes: Sequence[int]) -> list[Pick]:
    return _suggested(scene, nodes, ["Drawn at random."] * len(nodes))


def probably_wrong(scene: Scene) -> list[Pick]:
    state, picks = scene.state, []
    for node, (likelier, _) in scene.suspects.items():
        source = LABELLED_BY.get(state.origins[node], "with its group")
        reason = (
            f"Labelled {state.names[node]!r} {source}, "
            f"but the other labels point to {state.classes[likelier]!r}."
        )
        picks.append(Pick(node, likelier, reason))
    return picks


def members(scene: Scene, group: int) -> np.ndarray:
    """The unlabelled nodes of a group, the least typical first."""
    nodes = np.flatnonzero(scene.groups == group) if group > 0 else np.empty(0, np.int64)
    if not len(nodes):
        numbers = ", ".join(map(str, np.unique(scene.groups[scene.groups > 0]))) or "none"
        raise InputError(f"there is no group {group} with an unlabelled node; groups: {numbers}")
    points = scene.points(nodes)
    closeness = (points * unit(points.sum(axis=0) - points)).sum(axis=1)
    return nodes[np.argsort(closeness, kind="stable")]


def least_typical(scene: Scene, group: int) -> list[Pick]:
    nodes = members(scene, group).tolist()
    reason = "Number {} of the {:,} members of group {}, counted from the least typical."
    reasons = [reason.format(place + 1, len(nodes), group) for place in range(len(nodes))]
    return _suggested(scene, nodes, reasons)


def _suggested(scene: Scene, nodes: Sequence[int], reasons: list[str]) -> list[Pick]:
    return list(map(Pick, nodes, likeliest(scene.chances(nodes)).tolist(), reasons))


def nearest_labelled(scene: Scene, nodes: Sequence[int]) -> list[list[int]]:
    """For each node, the other nodes of a class that have the most similar texts."""
    labels, focus = scene.state.labels, scene.focus.nodes
    pool = np.union1d(focus[labels[focus] >= 0], small_classes_first(labels)[:LABELS_SEARCHED])
    if not len(pool):
        return [[] for _ in nodes]
    rows = pool[exact_nearest(scene.features[pool], scene.features[list(nodes)], NEAREST + 1)]
    return [row[row != node][:NEAREST].tolist() for node, row in zip(nodes, rows, strict=True)]


def as_table(scene: Scene, picks: Sequence[Pick]) -> pd.DataFrame:
    state, nodes = scene.state, [each.node for each in picks]
    known = scene.table(np.array(nodes, np.int64))
    suggested = [each.suggested for each in picks]
    # `NO_CLASS` finds the last column.
    chances = np.pad(scene.chances(nodes), ((0, 0), (0, 1)), constant_values=np.nan)
    columns = {
        "id": known["id"],
        "label": pd.array([""] * len(picks), "string"),
        "suggested_class": scene.class_names(suggested),
        "text": known["text"],
        "why": pd.array([each.reason for each in picks], "string"),
        "confidence": chances[range(len(picks)), suggested].astype(float).round(3),
        "present_label": known["label"],
        "group": known["group"],
    }
    nearest = nearest_labelled(scene, nodes)
    for rank in range(NEAREST):
        found = [row[rank] if rank < len(row) else None for row in nearest]
        classes = [None if node is None else state.names[node] for node in found]
        texts = [None if node is None else excerpt(scene.cleaned[node]) for node in found]
        columns[f"nearest_{rank + 1}_class"] = pd.array(classes, "string")
        columns[f"nearest_{rank + 1}_text"] = pd.array(texts, "string")
    return pd.DataFrame(columns)
