"""Learns from example outliers, as far as they differ from the known classes."""

import numpy as np

from straynode.detect.ridge import Ridge, classify, fit_ridge, one_hot, small_classes_first
from straynode.encode.rows import Matrix

MOST_OUTLIERS, MOST_KNOWN, MOST_COMPARED, FEWEST_COMPARED = 1_000, 1_200, 1_000, 20
OUTLIERS_A_KIND = 8
# An unlabelled member is fitted loosely. It may calibrate, and must then score as a new node would.
PENALTY, UNLABELLED_PENALTY = 0.15, 2
# Texts of known classes have a mean rank of a half or more. Credit runs from 1 to 0 between these.
CATEGORY_RANKS, OVERALL_RANKS = (0.3, 0.5), (0.36, 0.48)


def fit_outliers(
    outliers: np.ndarray,
    categories: list[str],
    vectors: Matrix,
    labels: np.ndarray,
    members: np.ndarray,
) -> Ridge:
    """A ridge model with an output a category, which is zero on the known classes' `members`.

    Those are the labelled nodes and the most ordinary unlabelled ones. With labels alone, a corner
    of a known class that nobody labelled would pass for a new class, and match outliers near it.
    A category counts less as its mean rank, and that of all outliers, nears a half.
    """
    chosen = np.random.default_rng(0).permutation(len(outliers))[:MOST_OUTLIERS]
    outliers = outliers[chosen]
    kinds = _kinds(outliers, np.array(categories)[chosen])
    known = small_classes_first(members)[:MOST_KNOWN]
    ranks = _ranks(outliers, vectors, labels, members, known)
    credit = np.interp(ranks @ kinds / kinds.sum(axis=0), CATEGORY_RANKS, (1, 0))
    credit *= np.interp(ranks.mean(), OVERALL_RANKS, (1, 0))
    targets = np.pad(kinds * credit, ((0, len(known)), (0, 0))).astype(np.float32)
    examples = np.vstack([outliers, vectors[known]])
    is_guess = np.pad(labels[known] < 0, (len(outliers), 0))
    penalties = np.where(is_guess, UNLABELLED_PENALTY, PENALTY).astype(np.float32)
    return fit_ridge(examples, targets, penalties, np.zeros(examples.shape[1]))[0]


def _kinds(outliers: np.ndarray, categories: np.ndarray) -> np.ndarray:
    """A column for each category, or for each cluster of a large one.

    All that many unlike texts share is to be odd, and their output would rise on any odd node.
    """
    from scipy.cluster.hierarchy import fcluster, ward

    names, kinds = np.unique(categories, return_inverse=True)
    for rows in [np.flatnonzero(kinds == kind) for kind in range(len(names))]:
        if (count := round(len(rows) / OUTLIERS_A_KIND)) > 1:
            kinds[rows] += len(names) * fcluster(ward(outliers[rows]), count, "maxclust")
    used, kinds = np.unique(kinds, return_inverse=True)
    return one_hot(kinds, len(used))


def _ranks(
    outliers: np.ndarray,
    vectors: Matrix,
    labels: np.ndarray,
    members: np.ndarray,
    known: np.ndarray,
) -> np.ndarray:
    """For each outlier, the share of unlabelled texts that fit a known class worse than it does."""
    unlabelled = np.flatnonzero(labels < 0)
    pool = unlabelled if len(unlabelled) >= FEWEST_COMPARED else np.arange(len(labels))
    compared = np.random.default_rng(0).permutation(pool)[:MOST_COMPARED]
    rows = np.union1d(known, compared)
    taught = np.where(np.isin(rows, known), members[rows], -1)
    classifier, left_out = classify(taught, members.max() + 1, vectors[rows])
    fits = np.sort(left_out[rows.searchsorted(compared)].max(axis=1))
    return fits.searchsorted(classifier.outputs(outliers).max(axis=1)) / len(fits)
