"""What a user would write on the same embeddings."""

from collections.abc import Callable

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

Picker = Callable[[np.ndarray, np.ndarray, int, np.random.Generator], np.ndarray]


def classifier() -> LogisticRegression:
    return LogisticRegression(C=10, class_weight="balanced", max_iter=300)


def fitted(vectors: np.ndarray, labels: np.ndarray) -> LogisticRegression:
    return classifier().fit(vectors[labels != ""], labels[labels != ""])


def at_random(
    vectors: np.ndarray, labels: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    return rng.permutation(np.flatnonzero(labels == ""))[:count]


def least_confident(
    vectors: np.ndarray, labels: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    if len(set(labels) - {""}) < 2:
        return at_random(vectors, labels, count, rng)
    free = np.flatnonzero(labels == "")
    confidence = fitted(vectors, labels).predict_proba(vectors[free]).max(axis=1)
    return free[np.argsort(confidence, kind="stable")[:count]]


def farthest_first(
    vectors: np.ndarray, labels: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    closeness, picked = (vectors @ vectors[labels != ""].T).max(axis=1, initial=-1), []
    for _ in range(count):
        picked.append(closeness.argmin())
        closeness = np.maximum(closeness, vectors @ vectors[picked[-1]])
    return np.array(picked)


PICKERS: dict[str, Picker] = {
    "Least confident": least_confident,
    "Farthest first": farthest_first,
    "Random": at_random,
}


def cleanlab_doubts(vectors: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    """By each of cleanlab's two rankings of labels, on five folds' held-out probabilities."""
    from cleanlab.rank import get_label_quality_scores

    codes = np.unique(labels, return_inverse=True)[1]
    model = classifier().set_params(class_weight=None)
    chances = cross_val_predict(model, vectors, codes, cv=5, method="predict_proba")
    return {
        f"cleanlab, {method}": -get_label_quality_scores(codes, chances, method=method)
        for method in ("self_confidence", "normalized_margin")
    }
