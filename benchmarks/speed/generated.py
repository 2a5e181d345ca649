"""Made-up graphs. A node's class is its number modulo the count of classes."""

import sys
from pathlib import Path

import numpy as np

from straynode.encode.cache import SHARD_SIZE, store_vectors
from straynode.encode.cosine import unit
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts, vectors_folder

CLASSES, KNOWN, WORDS, VOCABULARY, WIDTH, NEW_NODES = 40, 11, 60, 50_000, 384, 1000
FEW_LABELS = 500


def links(size: int, count: int, classes: int, rng: np.random.Generator) -> np.ndarray:
    """Skewed degrees, and two links in three within a class."""
    sources = rng.integers(size, size=count)
    targets = ((size - classes) * rng.random(count) ** 2).astype(np.int64)
    targets += (rng.random(count) < 2 / 3) * ((sources - targets) % classes)
    return np.column_stack([sources, targets])


def vectors(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Unit vectors around their classes' centres."""
    centres = np.random.default_rng(0).standard_normal((CLASSES, WIDTH), np.float32)
    drawn = rng.standard_normal((len(labels), WIDTH), np.float32)
    for start in range(0, len(labels), SHARD_SIZE):
        rows = slice(start, start + SHARD_SIZE)
        drawn[rows] = unit(centres[labels[rows]] + 2 * drawn[rows])
    return drawn


def write_graph(size: int, edge_count: int) -> None:
    """Parquet tables in the working directory, with their texts' vectors in `cache`.

    `nodes` has a fifth of the known classes labelled, `few-labels` has 500 labels at most, and
    `truth` has all. `new-nodes` and `new-edges` arrive later, and are not cached.
    """
    import pandas as pd

    rng, total = np.random.default_rng(1), size + NEW_NODES
    classes = np.arange(total) % CLASSES
    letters = rng.integers(ord("a"), ord("z") + 1, (VOCABULARY, 6), np.uint8)
    vocabulary = letters.view("S6").ravel().astype(str).astype(object)
    spec, texts = EncoderSpec(), []
    for part in np.split(classes, [*range(SHARD_SIZE, size, SHARD_SIZE), size]):
        words = (VOCABULARY ** rng.random((len(part), WORDS))).astype(int)
        words[:, ::3] += 1000 * part[:, None]
        batch = [" ".join(row) for row in vocabulary[words % VOCABULARY]]
        features = vectors(part, rng)
        # `score` embeds the first text again to check the encoder, so that vector must be real.
        if not texts:
            features[0] = embed_texts(batch[:1], spec, Path("cache"))[0]
        if len(texts) < size:
            store_vectors(vectors_folder(spec, Path("cache")), batch, features)
        texts += batch

    truth = pd.DataFrame({"id": range(total), "text": texts, "label": classes.astype(str)})
    labelled = (classes < KNOWN) & (rng.random(total) < 0.2)
    few = labelled & (labelled.cumsum() <= FEW_LABELS)
    for name, shown in {"truth": classes >= 0, "nodes": labelled, "few-labels": few}.items():
        truth.assign(label=truth["label"].where(shown, ""))[:size].to_parquet(f"{name}.parquet")
    truth[size:][["id", "text"]].to_parquet("new-nodes.parquet")
    pairs = links(total, edge_count * total // size, CLASSES, rng)
    edges, late = pd.DataFrame(pairs, columns=["source", "target"]), pairs.max(axis=1) >= size
    edges[~late].to_parquet("edges.parquet")
    edges[late].to_parquet("new-edges.parquet")


if __name__ == "__main__":
    write_graph(*map(int, sys.argv[1:]))
