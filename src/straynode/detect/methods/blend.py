"""`blend`: evidence that a node is of no known class, averaged over its links and similar texts.

    score = smooth(misfit + label_gap + 2 * outlier_match) + 0.2 * contrast

- misfit is 1 minus the largest output of a one-against-the-rest kernel ridge classifier.
- label_gap is how much rarer labels are around the node than in the fitted graph.
- outlier_match is the largest output of the same kind of model, fitted to example outliers.
- contrast is a linear discriminant of all nodes against the labelled ones.

Labels decide how far the smoothing trusts links, and how much outliers and the contrast count.
"""

import math

import numpy as np

from straynode.detect.blend.contrast import contrast, fit_contrast
from straynode.detect.blend.memo import remember_last
from straynode.detect.blend.outliers import MOST_OUTLIERS, fit_outliers
from straynode.detect.blend.ridge import best_output, fit_ridge, one_hot
from straynode.detect.blend.vectors import fit_space, text_vectors
from straynode.detect.blend.walk import link_agreement, walks
from straynode.detect.task import Scores, Task
from straynode.encode.cosine import unit
from straynode.encode.similar import text_neighbours
from straynode.errors import InputError
from straynode.files import Arrays
from straynode.graph.model import UNLABELLED
from straynode.graph.operators import Operator, smooth

OUTLIERS = "optional"
WEIGHTS = {"misfit": 1.0, "label_gap": 1.0, "outlier_match": 2.0, "contrast": 0.2}
PARTS = (*WEIGHTS, "words", "links", "link_trust", "context", "smoothing")
NEIGHBOURS = 20
MOST_EXAMPLES = 20_000
# The walk's share of steps along links rises from none to the most between these agreements.
AGREEMENTS, MOST_LINK_SHARE = (0.15, 0.95), 0.8
CONTEXT_LENGTH = 0.8
CONTEXT_STEPS, SMOOTHING_STEPS, RESTART = 3, 15, 0.1
OWN_LABEL = 0.6
# Few labels a class are mostly a quota, so their mean differs from the graph's with no new class
# to blame. Between these counts the origin moves from the labelled nodes' mean to the graph's.
LABELS_PER_CLASS = (25, 60)


def fit(task: Task, *, without: str = "") -> Arrays:
    """`without` names one of `PARTS` to leave out, for an ablation."""
    if without and without not in PARTS:
        raise InputError(f"blend has no part {without!r}: choose from {', '.join(PARTS)}")
    graph, rng = task.graph, np.random.default_rng(task.seed)
    space = _space(graph.texts, task.features, without != "words")
    vectors = _vectors(space, graph.texts, task.features)
    examples = _small_classes_first(task.labelled, graph.labels, rng)[:MOST_EXAMPLES]
    labels = graph.labels[examples]

    agreement = link_agreement(graph.adjacency, vectors, graph.labels, examples)
    trust = {"links": 0, "link_trust": 1}.get(without, np.interp(agreement, AGREEMENTS, (0, 1)))
    state = {f"space.{name}": array for name, array in space.items()} | {
        "neighbours": _neighbours(space, graph.texts, task.features),
        "link_share": np.array(MOST_LINK_SHARE * trust),
        "labelled_share": np.array(len(task.labelled) / len(graph)),
        "context_length": np.array(CONTEXT_LENGTH * (without != "context")),
        "steps": np.array(SMOOTHING_STEPS * (without != "smoothing")),
        "weights": np.array([weight * (name != without) for name, weight in WEIGHTS.items()]),
    }
    walk = walks(graph.adjacency, state["neighbours"], float(state["link_share"]))[0]
    points = vectors @ space["axes"]
    context = _context(state, walk, points)
    described = np.hstack([vectors[examples], context[examples]])
    plenty = float(np.interp(len(task.labelled) / len(graph.classes), LABELS_PER_CLASS, (0, 1)))
    state["origin"] = (1 - plenty) * described.mean(axis=0)
    described -= state["origin"]
    state["landmarks"], state["coefficients"] = fit_ridge(described, one_hot(labels))
    weights, offset = fit_contrast(task.labelled, points, context)
    state["contrast"], state["contrast_offset"] = plenty * weights, np.array(plenty * offset)

    if task.outliers and task.outliers.texts:
        chosen = rng.permutation(len(task.outliers.texts))[:MOST_OUTLIERS]
        outliers = text_vectors(space, task.outliers.texts, task.outliers.features)[chosen]
        state["outlier_landmarks"], state["outlier_coefficients"] = fit_outliers(
            outliers, np.array(task.outliers.categories)[chosen], vectors[examples], labels
        )
    return state


def score(state: Arrays, task: Task) -> Scores:
    graph = task.graph
    space = {name.removeprefix("space."): state[name] for name in state if "." in name}
    vectors = _vectors(space, graph.texts, task.features)
    points = vectors @ space["axes"]
    fitted, count = state["neighbours"].shape
    neighbours = np.vstack([state["neighbours"], text_neighbours(points, count, first=fitted)])
    walk, text_walk = walks(graph.adjacency, neighbours, float(state["link_share"]))

    context = _context(state, walk, points)
    support, predicted = best_output(
        state["landmarks"], state["coefficients"], vectors, context, origin=state["origin"]
    )
    labelled = (graph.labels != UNLABELLED).astype(np.float32)
    gap = float(state["labelled_share"]) - labelled
    evidence = {
        "misfit": 1 - np.maximum(support, labelled),
        "label_gap": OWN_LABEL * gap + text_walk @ (text_walk @ gap),
    }
    if "outlier_landmarks" in state:
        model = state["outlier_landmarks"], state["outlier_coefficients"]
        evidence["outlier_match"] = best_output(*model, vectors)[0]
    smoothed = smooth(walk, np.column_stack(list(evidence.values())), int(state["steps"]), RESTART)
    evidence = dict(zip(evidence, smoothed.T, strict=True))
    evidence["contrast"] = contrast(state["contrast"], state["contrast_offset"], points, context)
    signals = {
        name: weight * evidence[name]
        for name, weight in zip(WEIGHTS, state["weights"], strict=True)
        if weight and name in evidence
    }
    return Scores(np.sum(list(signals.values()), axis=0), predicted, signals)


_space = remember_last(fit_space)
_vectors = remember_last(text_vectors)


@remember_last
def _neighbours(space: Arrays, texts: list[str], features: np.ndarray) -> np.ndarray:
    """Fewer in a small graph, where they would reach across whole classes."""
    points = _vectors(space, texts, features) @ space["axes"]
    return text_neighbours(points, min(NEIGHBOURS, math.isqrt(len(texts))))


def _context(state: Arrays, walk: Operator, points: np.ndarray) -> np.ndarray:
    """What the texts around each node are about."""
    context = smooth(walk, points, CONTEXT_STEPS, RESTART)
    return np.multiply(unit(context, out=context), state["context_length"], out=context)


def _small_classes_first(
    nodes: np.ndarray, labels: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A random order that can be cut short without losing a class."""
    sizes = np.bincount(labels[nodes])[labels[nodes]]
    return nodes[np.argsort(rng.random(len(nodes)) * np.sqrt(sizes))]
