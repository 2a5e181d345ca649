"""Texts as counts of their words' hashes, which are those of scikit-learn's HashingVectorizer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count

import mmh3
import numpy as np
from scipy.sparse import csr_array

HASHES = 2**20
CHARACTERS = 2_000


def hashed_counts(texts: Sequence[str], words_of: Callable[[str], Iterable[str]]) -> csr_array:
    """Of each text's first `CHARACTERS`. No word spans a space, so each piece is read only once."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    used, ends = [], [0]
    for text in texts:
        used.extend(map(numbers.__getitem__, text[:CHARACTERS].split()))
        ends.append(len(used))
    hashes = [[abs(mmh3.hash(word)) % HASHES for word in words_of(piece)] for piece in numbers]
    sizes, pieces = np.fromiter(map(len, hashes), np.int32), np.array(used, np.int32)
    starts = np.append(0, sizes[pieces].cumsum())
    shifts = np.repeat((sizes.cumsum() - sizes)[pieces] - starts[:-1], sizes[pieces])
    columns = np.fromiter(chain.from_iterable(hashes), np.int32)[shifts + np.arange(len(shifts))]
    parts = np.ones(len(columns), np.float32), columns, starts[ends].astype(np.int32)
    counts = csr_array(parts, (len(texts), HASHES))
    counts.sum_duplicates()
    return counts
