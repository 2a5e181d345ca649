"""One unit vector a text: its centred embedding beside its TF-IDF topics."""

import re
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from straynode.detect.hashing import WordCounter
from straynode.encode.cosine import unit
from straynode.encode.rows import Matrix, by_blocks, compact, is_large
from straynode.files import Arrays

SAMPLE = 20_000
VOCABULARY = 20_000
TOPICS = 128
AXES, AXES_IF_LARGE = 192, 96
WORD_SHARE = 0.45
ENOUGH_WORDS = 20
TEXTS_AT_ONCE = 10_000
WORD = re.compile(r"\w\w+")

_word_counts = WordCounter(lambda piece: WORD.findall(piece.lower()))


def fit_space(texts: list[str], features: Matrix, with_words: bool) -> Arrays:
    """The vocabulary, the centres and the leading principal `axes`, from a sample of the texts."""
    from sklearn.utils.extmath import randomized_svd

    sample = np.random.default_rng(0).permutation(len(texts))[:SAMPLE]
    counts = _word_counts([texts[node] if with_words else "" for node in sample])
    words, documents = np.unique(counts.indices, return_counts=True)
    usable = np.flatnonzero((documents >= 2) & (documents <= len(sample) / 2))
    kept = usable[np.argsort(-documents[usable], kind="stable")[:VOCABULARY]]
    space = {
        "words": words[kept],
        "rarity": 1 + np.log(len(sample) / documents[kept], dtype=np.float32),
        "topics": np.empty((0, 0), np.float32),
        "embedding_centre": features[sample].mean(axis=0, dtype=np.float64).astype(np.float32),
    }
    weights = _tfidf(space, counts)
    if len(kept):
        space["topics"] = randomized_svd(weights, TOPICS, n_iter=2, random_state=0)[2].T.copy()
    space["topic_centre"] = unit(weights @ space["topics"]).mean(axis=0)
    vectors = _joined(space, weights, features[sample])
    # In order, words are quicker to look up.
    order = np.argsort(space["words"])
    space |= {name: space[name][order] for name in ("words", "rarity", "topics")}
    axes = AXES_IF_LARGE if is_large(len(texts)) else AXES
    return space | {"axes": np.linalg.eigh(vectors.T @ vectors)[1][:, -axes:].copy()}


def text_vectors(space: Arrays, texts: list[str], features: Matrix) -> np.ndarray:
    return by_blocks(partial(_vectors, space, texts, features), len(texts), TEXTS_AT_ONCE)


def graph_vectors(space: Arrays, texts: list[str], features: Matrix) -> Matrix:
    """The same, in less memory if they are many."""
    return compact(partial(_vectors, space, texts, features), len(texts), TEXTS_AT_ONCE)


def graph_points(space: Arrays, vectors: Matrix) -> Matrix:
    """Unit vectors along the leading axes, among which similar texts are searched."""
    return compact(lambda rows: unit(vectors[rows] @ space["axes"]), len(vectors))


def _vectors(space: Arrays, texts: list[str], features: Matrix, rows: slice) -> np.ndarray:
    return _joined(space, _tfidf(space, _word_counts(texts[rows])), features[rows])


def _tfidf(space: Arrays, counts: csr_array) -> csr_array:
    order = np.argsort(space["words"], kind="stable")
    words = np.append(space["words"][order], -1)
    places = words[:-1].searchsorted(counts.indices)
    kept = np.flatnonzero(words[places] == counts.indices)
    columns, starts = order[places[kept]], kept.searchsorted(counts.indptr)
    weights = (1 + np.log(counts.data[kept])) * space["rarity"][columns]
    rows = np.repeat(np.arange(counts.shape[0]), np.diff(starts))
    weights /= np.sqrt(np.bincount(rows, np.square(weights))).clip(1)[rows]
    return csr_array((weights, columns, starts), (counts.shape[0], len(order)))


def _joined(space: Arrays, weights: csr_array, features: np.ndarray) -> np.ndarray:
    topics = unit(unit(weights @ space["topics"]) - space["topic_centre"])
    # A few words say little about a topic, so short texts rest on their embeddings.
    topics *= np.minimum(np.diff(weights.indptr) / ENOUGH_WORDS, 1)[:, None]
    meaning = unit(features - space["embedding_centre"])
    parts = [(1 - WORD_SHARE) ** 0.5 * meaning, WORD_SHARE**0.5 * topics]
    return unit(np.hstack(parts, dtype=np.float32))
