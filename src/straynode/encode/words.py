"""Vectors from words alone: TF-IDF, and the mean of Word2Vec vectors."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from straynode.errors import InputError

WORD2VEC = {"vector_size": 128, "sg": 1, "min_count": 2, "epochs": 10, "seed": 0}


@dataclass(frozen=True)
class _Sentences:
    """Splits the texts again on each pass: their words take ten times the memory."""

    texts: Sequence[str]

    def __iter__(self) -> Iterator[list[str]]:
        return (re.findall(r"[^\W\d_]+", text.lower()) for text in self.texts)


def tfidf(texts: Sequence[str], **options: Any) -> Any:
    """Sparse unit rows, without English stop words. `options` are `TfidfVectorizer`'s."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    try:
        return TfidfVectorizer(stop_words="english", dtype=np.float32, **options).fit_transform(
            texts
        )
    except ValueError as error:
        raise InputError("the texts have too few words for TF-IDF") from error


def word2vec(texts: Sequence[str], vectors: Path | None = None) -> np.ndarray:
    """The mean vector of each text's lower-cased words (Mikolov et al., 2013).

    With no file of `vectors`, skip-gram vectors are trained on `texts`.
    """
    from gensim.models import KeyedVectors, Word2Vec

    sentences = _Sentences(texts)
    if vectors is None:
        try:
            # Several workers would make the vectors differ between runs.
            table = Word2Vec(sentences, workers=1, **WORD2VEC).wv
        except RuntimeError as error:
            raise InputError("the texts have too few words for Word2Vec") from error
    else:
        binary = vectors.name.lower().endswith((".bin", ".bin.gz"))
        try:
            table = KeyedVectors.load_word2vec_format(str(vectors.absolute()), binary=binary)
        except (ValueError, EOFError) as error:
            raise InputError(f"{vectors} is not in word2vec's format: {error}") from error
    means = np.zeros((len(texts), table.vector_size), np.float32)
    for row, sentence in enumerate(sentences):
        if known := [table.key_to_index[word] for word in sentence if word in table.key_to_index]:
            means[row] = table.vectors[known].mean(axis=0)
    if not means.any():
        raise InputError(f"{vectors} has a vector for no word of the texts")
    return means
