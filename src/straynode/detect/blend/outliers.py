"""Learns from example outliers, as far as they differ from the known classes."""

import numpy as np

from straynode.detect.ridge import Ridge, classify, fit_ridge, one_hot, small_classes_first
from straynode.encode.rows import Matrix

MOST_OUTLIERS, MOST_LABELLED = 1_000, 1_500
PENALTY = 0.15
# Texts of known classes have a mean rank of a half. Credit runs from 1 to 0 between these ranks.
CATEGORY_RANKS, OVERALL_RANKS = (0.25, 0.5), (0.33, 0.47)


def fit_outliers(
    outliers: np.ndarray, categories: list[str], vectors: Matrix, labels: np.ndarray
) -> Ridge:
    """A ridge model with an output a category, which is zero on labelled texts.

    An outlier's rank is the share of left-out labelled texts that fit a known class worse than it
    does. A category counts less as its mean rank, and that of all outliers, nears a half.
    """
    chosen = np.random.default_rng(0).permutation(len(outliers))[:MOST_OUTLIERS]
    names, members = np.unique(np.array(categories)[chosen], return_inverse=True)
    outliers, members = outliers[chosen], one_hot(members, len(names))
    known = small_classes_first(labels)[:MOST_LABELLED]
    classifier, left_out = classify(labels[known], labels.max() + 1, vectors[known])
    fits = classifier.outputs(outliers).max(axis=1)
    ranks = np.sort(left_out.max(axis=1)).searchsorted(fits) / len(known)
    credit = np.interp(ranks @ members / members.sum(axis=0), CATEGORY_RANKS, (1, 0))
    standard_error = np.sqrt((1 / len(known) + 1 / len(outliers)) / 12)
    credit *= np.interp(ranks.mean() + standard_error, OVERALL_RANKS, (1, 0))
    targets = np.pad(members * credit, ((0, len(known)), (0, 0))).astype(np.float32)
    examples = np.vstack([outliers, vectors[known]])
    penalties = np.full(len(examples), PENALTY, np.float32)
    return fit_ridge(examples, targets, penalties, np.zeros(examples.shape[1]))[0]
