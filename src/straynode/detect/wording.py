"""Single words that give a class away, such as a product's name, which an embedding blurs."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from straynode.detect.hashing import WordCounter
from straynode.text.terms import words

STEM_LETTERS = 6
# A word is taken to be in this many more texts, of no class, so that a rare one says little.
PRIOR_TEXTS = 5
# The larger this is, the more a text's most telling word outweighs its others.
POWER = 4
WEIGHTS = (0, 0.25, 0.5)


@WordCounter
def _stem_counts(piece: str) -> set[str]:
    found = words(piece.replace("_", " "))
    return {word.removesuffix("s")[:STEM_LETTERS] if len(word) > 3 else word for word in found}


def word_presence(texts: Sequence[str]) -> csr_array:
    """Ones at the hashes of each text's words, cut short so that their forms fall together."""
    presence = _stem_counts(texts)
    presence.data[:] = 1
    return presence


def with_words(
    closeness: np.ndarray, presence: csr_array, members: csr_array, labels: np.ndarray
) -> np.ndarray:
    """Each node's `closeness` to each class, plus its words' vote if that predicts more labels.

    `members` has a row for each class. A node's own membership is left out of its vote.
    """
    presence = presence[:, np.flatnonzero(presence.sum(axis=0) > 1)]
    counts = (members @ presence).toarray().T
    texts = counts.sum(axis=1, keepdims=True) + PRIOR_TEXTS
    inside = presence @ ((counts - 1).clip(0) / (texts - 1)) ** POWER
    votes = np.where(members.T.toarray(), inside, presence @ (counts / texts) ** POWER)
    votes **= 1 / POWER
    shown = np.flatnonzero(labels >= 0)
    right = [
        np.count_nonzero((closeness[shown] + weight * votes[shown]).argmax(axis=1) == labels[shown])
        for weight in WEIGHTS
    ]
    return closeness + WEIGHTS[np.argmax(right)] * votes
