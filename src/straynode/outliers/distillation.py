"""Scores candidate links with two predictors: outlier to real node, and outlier to outlier."""

import time
from typing import Any

import numpy as np

from straynode.outliers.candidates import without
from straynode.outliers.predictor import held_out_agreement, train_predictor


def score_candidates(
    nodes: np.ndarray,
    embeddings: np.ndarray,
    ratings: np.ndarray,
    distant: np.ndarray,
    candidates: np.ndarray,
    *,
    graph_size: int,
    eta: int,
    seed: int,
) -> tuple[np.ndarray, dict[str, Any]]:
    """Each candidate's probability of being a link, and a report on each predictor.

    `embeddings` has a row for each of the sorted `nodes`. `distant` pairs are extra negatives,
    since a small LLM may rate every pair that it is shown highly. Where it rated none at `eta` or
    above there is nothing to distil, and the probabilities are 0.
    """
    vectors = (embeddings - embeddings.mean(0)) / (embeddings.std(0) + 1e-6)
    distant = without(distant, ratings)
    probabilities = np.zeros(len(candidates), np.float32)
    report: dict[str, Any] = {}
    for name, among_outliers in (("outlier_real", False), ("outlier_outlier", True)):
        of_kind, negative, wanted = (
            (pairs[:, 1] >= graph_size) == among_outliers
            for pairs in (ratings, distant, candidates)
        )
        rated = ratings[of_kind]
        pairs = np.searchsorted(nodes, np.vstack([rated[:, :2], distant[negative]]))
        linked = np.concatenate([rated[:, 2] >= eta, np.zeros(negative.sum(), bool)])
        report[name] = {"rated": len(rated), "links": int(linked.sum())}
        if linked.any() and wanted.any():
            model = train_predictor(vectors, pairs, linked, seed, among_outliers)
            started = time.perf_counter()
            rows = np.searchsorted(nodes, candidates[wanted])
            probabilities[wanted] = model.probabilities(vectors, rows)
            report[name] |= {"scored": len(rows), "seconds": time.perf_counter() - started}
            report[name] |= held_out_agreement(
                vectors, pairs, linked, len(rated), seed, among_outliers
            )
    return probabilities, report
