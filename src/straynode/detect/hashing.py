"""Texts as counts of their words' hashes, which are those of scikit-learn's HashingVectorizer."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain

import mmh3
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

HASHES = 2**20
CHARACTERS = 2_000
PIECES_REMEMBERED, LONGEST_REMEMBERED = 2**17, 40


class WordCounter:
    """Counts within each text's first `CHARACTERS`. No word spans a space."""

    def __init__(self, words_of: Callable[[str], Iterable[str]]) -> None:
        def hashes(piece: str) -> tuple[int, ...]:
            return tuple(abs(mmh3.hash(word)) % HASHES for word in words_of(piece))

        self._hashes, self._remembered = hashes, lru_cache(PIECES_REMEMBERED)(hashes)

    def __call__(self, texts: Sequence[str]) -> csr_array:
        starts_of_texts = pa.array([text[:CHARACTERS] for text in texts], pa.large_string())
        split = pc.utf8_split_whitespace(starts_of_texts)
        coded = split.values.dictionary_encode()
        hashes = [
            (self._remembered if len(piece) <= LONGEST_REMEMBERED else self._hashes)(piece)
            for piece in coded.dictionary.to_pylist()
        ]
        sizes, pieces = np.fromiter(map(len, hashes), np.int32), coded.indices.to_numpy()
        starts = np.append(0, sizes[pieces].cumsum())
        shifts = np.repeat((sizes.cumsum() - sizes)[pieces] - starts[:-1], sizes[pieces])
        columns = np.fromiter(chain.from_iterable(hashes), np.int32)[
            shifts + np.arange(len(shifts))
        ]
        rows = starts[split.offsets.to_numpy()].astype(np.int32)
        counts = csr_array((np.ones(len(columns), np.float32), columns, rows), (len(texts), HASHES))
        counts.sum_duplicates()
        return counts
