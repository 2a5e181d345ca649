"""`blend`: named signals, each smoothed over links and similar texts, standardised and added."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from sklearn.preprocessing import normalize

from straynode.detect.blend.similar import most_similar
from straynode.detect.task import Scores, Task
from straynode.files import Arrays

OUTLIERS = "optional"
REFERENCES = 8000


def fit(task: Task, *, without: str = "") -> Arrays:
    labelled = np.random.default_rng(task.seed).permutation(task.labelled)[:REFERENCES]
    state = {"centre": task.features.mean(axis=0), "labelled": labelled}
    vectors = normalize(task.features - state["centre"])
    walk = _walk(task, vectors)
    known = np.hstack([vectors, _smooth(walk, vectors)])[labelled]
    targets = np.eye(len(task.graph.classes), dtype=np.float32)[task.graph.labels[labelled]]
    state["classifier"] = np.linalg.solve(
        known.T @ known + np.eye(known.shape[1], dtype=np.float32), known.T @ targets
    )
    signals, _ = _signals(state, task, vectors, walk)
    state["means"] = np.array([values.mean() for values in signals.values()])
    state["weights"] = np.array(
        [(name != without) / (values.std() + 1e-6) for name, values in signals.items()]
    )
    return state


def score(state: Arrays, task: Task) -> Scores:
    vectors = normalize(task.features - state["centre"])
    signals, predicted = _signals(state, task, vectors, _walk(task, vectors))
    parts = {
        name: (values - mean) * weight
        for (name, values), mean, weight in zip(
            signals.items(), state["means"], state["weights"], strict=True
        )
    }
    return Scores(np.sum(list(parts.values()), axis=0), predicted, parts)


def _walk(task: Task, vectors: np.ndarray) -> csr_array:
    size = len(vectors)
    references = np.random.default_rng(0).permutation(size)[:REFERENCES]
    nodes, _ = most_similar(vectors, references, 10)
    rows = np.repeat(np.arange(size), nodes.shape[1])
    similar = csr_array((np.full(len(rows), 0.1, np.float32), (rows, nodes.ravel())), (size, size))
    weights = task.graph.adjacency + similar
    return diags_array(1 / weights.sum(axis=1)) @ weights


def _smooth(walk: csr_array, values: np.ndarray) -> np.ndarray:
    smoothed = values
    for _ in range(10):
        smoothed = 0.2 * values + 0.8 * (walk @ smoothed)
    return smoothed


def _signals(
    state: Arrays, task: Task, vectors: np.ndarray, walk: csr_array
) -> tuple[Arrays, np.ndarray]:
    own, around = np.split(state["classifier"], 2)
    support = _smooth(walk, vectors @ own + _smooth(walk, vectors @ around))
    _, similarities = most_similar(vectors, state["labelled"], 3)
    is_labelled = (task.graph.labels >= 0).astype(np.float32)
    signals = {
        "doubt": -support.max(axis=1),
        "distance": -_smooth(walk, similarities.mean(axis=1)),
        "unlabelled": -np.sqrt(walk @ _smooth(walk, is_labelled)),
    }
    return signals, support.argmax(axis=1)
