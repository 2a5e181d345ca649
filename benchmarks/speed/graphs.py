"""Writes the graphs that are timed: real ones with most labels hidden, and larger ones from them.

python benchmarks/speed/graphs.py DATA FOLDER

The folder's name says which graph. One that is complete is left as it is.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from measure import GENERATED, NEW_NODES, SOURCE

from straynode.encode.cache import SHARD_SIZE, store_vectors
from straynode.encode.cosine import unit
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts, vectors_folder
from straynode.text.cleaner import Cleaner

KNOWN = {
    "cora": ["Rule_Learning", "Neural_Networks", "Case_Based", "Genetic_Algorithms"],
    "arxiv_2023": ["cs.CV", "cs.CL", "cs.RO", "cs.IT", "cs.CR", "cs.NA"],
}
LABELLED_SHARE = 0.2
ENCODER = EncoderSpec(precision="int8")


def write_real(data: Path, name: str, folder: Path) -> None:
    nodes, edges = _tables(data, name)
    texts = Cleaner.learn(nodes["text"].tolist())[1]
    _write(folder, name, nodes, edges, embed_texts(texts, ENCODER, folder / "cache"))


def write_generated(data: Path, size: int, edge_count: int, folder: Path) -> None:
    """Each node stands for one of `SOURCE`'s papers, and has its class and links like its own.

    Its text is three titles: that paper's, one of the same class, and any. Embedding millions would
    take an hour, so its cached vector is the mean of theirs. The new nodes have no cached vector.
    """
    papers, links = _tables(data, SOURCE)
    titles, rng, total = papers["text"].to_numpy(object), np.random.default_rng(1), size + NEW_NODES
    ends = pd.Index(papers["id"]).get_indexer(links.to_numpy().ravel()).reshape(-1, 2)
    # Well-linked papers come first, so that a small graph has links too.
    order = np.argsort(rng.random(len(papers)) / (1 + np.bincount(ends.ravel(), None, len(papers))))
    own, ids = np.resize(order, total), rng.permutation(total)
    labels = papers["label"].to_numpy(object)[own]
    kin = pd.Series(own).groupby(labels).transform(rng.permutation)
    parts = np.column_stack([own, kin, rng.integers(len(papers), size=total)])[ids]
    texts = [". ".join(three) for three in titles[parts]]
    nodes = pd.DataFrame({"id": ids, "text": texts, "label": labels[ids]})

    repeats = -(-total // len(papers))
    pairs = np.tile(np.argsort(order)[ends], (repeats, 1))
    pairs += len(papers) * rng.integers(repeats, size=pairs.shape)
    pairs = rng.permutation(pairs[(pairs < total).all(axis=1)])[: edge_count * total // size]
    edges = pd.DataFrame(pairs, columns=["source", "target"])
    late = np.isin(pairs, ids[size:]).any(axis=1)
    nodes[size:][["id", "text"]].to_parquet(folder / "new-nodes.parquet")
    edges[late].to_parquet(folder / "new-edges.parquet")

    cache = folder.parent / "cache"
    real = embed_texts(titles.tolist(), ENCODER, cache)
    texts, vectors = Cleaner.learn(texts[:size])[1], np.empty((size, real.shape[1]), np.float32)
    for start in range(0, size, SHARD_SIZE):
        rows = slice(start, min(size, start + SHARD_SIZE))
        vectors[rows] = unit(real[parts[rows]].sum(axis=1))
        # `score` embeds the first text again to check the encoder, so that vector must be real.
        if not start:
            vectors[0] = embed_texts(texts[:1], ENCODER)[0]
        store_vectors(vectors_folder(ENCODER, folder / "cache"), texts[rows], vectors[rows])
    _write(folder, SOURCE, nodes[:size], edges[~late], vectors)


def _write(
    folder: Path, source: str, nodes: pd.DataFrame, edges: pd.DataFrame, vectors: np.ndarray
) -> None:
    """`nodes.parquet` comes last, and shows that the folder is complete."""
    drawn = np.random.default_rng(0).random(len(nodes)) < LABELLED_SHARE
    shown = nodes["label"].where(drawn & nodes["label"].isin(KNOWN[source]), "")
    np.save(folder / "vectors.npy", vectors)
    edges.to_parquet(folder / "edges.parquet")
    nodes[["id", "label"]].to_parquet(folder / "truth.parquet")
    nodes[["id", "text"]].assign(label=shown).to_parquet(folder / "nodes.parquet")


def _tables(data: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    nodes, edges = (
        pd.read_csv(data / name / f"{table}.csv", dtype=str, keep_default_na=False)
        for table in ("nodes", "edges")
    )
    return nodes, edges


def write(data: Path, folder: Path) -> None:
    if (folder / "nodes.parquet").exists() and vectors_folder(ENCODER, folder / "cache").exists():
        return
    shutil.rmtree(folder / "baseline-cache", ignore_errors=True)
    (folder / "nodes.parquet").unlink(missing_ok=True)
    folder.mkdir(exist_ok=True)
    if folder.name in GENERATED:
        write_generated(data, *GENERATED[folder.name], folder)
    else:
        write_real(data, folder.name, folder)


if __name__ == "__main__":
    write(*map(Path, sys.argv[1:]))
