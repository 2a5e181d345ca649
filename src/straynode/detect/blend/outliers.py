"""Learns from example outliers, as far as they differ from the known classes."""

import numpy as np

from straynode.detect.blend.ridge import best_output, fit_ridge, one_hot

MOST_OUTLIERS, MOST_LABELLED = 1_000, 2_000
# Texts of known classes have a mean rank of a half. Credit runs from 1 to 0 between these ranks.
CATEGORY_RANKS, OVERALL_RANKS = (0.25, 0.5), (0.33, 0.47)


def fit_outliers(
    outliers: np.ndarray, categories: np.ndarray, known: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A ridge model with an output a category, which is zero on the labelled texts `known`.

    An outlier's rank is the share of held-out labelled texts that fit a known class worse than it
    does. A category counts less as its mean rank, and that of all outliers, nears a half.
    """
    known, labels = known[:MOST_LABELLED], labels[:MOST_LABELLED]
    classifier = fit_ridge(known[::2], one_hot(labels[::2]))
    held_out = np.sort(best_output(*classifier, known[1::2])[0])
    ranks = held_out.searchsorted(best_output(*classifier, outliers)[0]) / len(held_out)
    members = one_hot(np.unique(categories, return_inverse=True)[1])
    credit = np.interp(ranks @ members / members.sum(axis=0), CATEGORY_RANKS, (1, 0))
    standard_error = np.sqrt((1 / len(held_out) + 1 / len(outliers)) / 12)
    credit *= np.interp(ranks.mean() + standard_error, OVERALL_RANKS, (1, 0))
    targets = np.pad(members * credit, ((0, len(known)), (0, 0)))
    return fit_ridge(np.vstack([outliers, known]), targets)
