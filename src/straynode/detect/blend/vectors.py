"""One unit vector a text: its centred embedding beside its TF-IDF topics."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.utils.extmath import randomized_svd

from straynode.encode.cosine import unit
from straynode.files import Arrays

SAMPLE = 20_000
VOCABULARY = 20_000
CHARACTERS = 2_000
TOPICS = 128
AXES = 192
WORD_SHARE = 0.45
ENOUGH_WORDS = 20


def fit_space(texts: list[str], features: np.ndarray, with_words: bool) -> Arrays:
    """The vocabulary, the centres and the leading principal `axes`, from a sample of the texts."""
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
    vectors = _joined(space, counts, features[sample])
    return space | {"axes": np.linalg.eigh(vectors.T @ vectors)[1][:, -AXES:].copy()}


def text_vectors(space: Arrays, texts: list[str], features: np.ndarray) -> np.ndarray:
    vectors = np.empty((len(texts), len(space["axes"])), np.float32)
    for start in range(0, len(texts), SAMPLE):
        rows = slice(start, start + SAMPLE)
        vectors[rows] = _joined(space, _word_counts(texts[rows]), features[rows])
    return vectors


def _word_counts(texts: list[str]) -> csr_array:
    hasher = HashingVectorizer(norm=None, alternate_sign=False, dtype=np.float32)
    return csr_array(hasher.transform(text[:CHARACTERS] for text in texts))


def _tfidf(space: Arrays, counts: csr_array) -> csr_array:
    weights = counts[:, space["words"]]
    weights.data = (1 + np.log(weights.data)) * space["rarity"][weights.indices]
    lengths = np.sqrt(weights.power(2).sum(axis=1))
    return diags_array(1 / np.maximum(lengths, 1)) @ weights


def _joined(space: Arrays, counts: csr_array, features: np.ndarray) -> np.ndarray:
    weights = _tfidf(space, counts)
    topics = unit(unit(weights @ space["topics"]) - space["topic_centre"])
    # A few words say little about a topic, so short texts rest on their embeddings.
    topics *= np.minimum(np.diff(weights.indptr) / ENOUGH_WORDS, 1)[:, None]
    meaning = unit(features - space["embedding_centre"])
    parts = [(1 - WORD_SHARE) ** 0.5 * meaning, WORD_SHARE**0.5 * topics]
    return unit(np.hstack(parts, dtype=np.float32))
