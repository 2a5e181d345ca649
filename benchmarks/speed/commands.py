"""The commands that users call, each timed from start to exit."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from straynode.encode.cache import SHARD_SIZE, store_vectors
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts, vectors_folder

Rows = Iterator[tuple[str, ...]]
ROOT = Path(__file__).resolve().parents[2]
CLASSES, KNOWN, WORDS, VOCABULARY, LINKS_A_NODE, NEW_NODES = 40, 11, 60, 50_000, 6.9, 1000


def run(folder: Path, *arguments: object) -> str:
    """Wall time, and the peak memory of the largest process."""
    started = time.perf_counter()
    with (folder / "output.log").open("w") as log:
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "output.log").read_text()[-2000:])
    gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return f"{time.perf_counter() - started:.2f} s, {gigabytes:.2f} GB"


def idle(folder: Path) -> Rows:
    snakemake = ["-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "all"]
    yield "`straynode --help`", run(folder, "-m", "straynode", "--help")
    yield "`straynode plan` on the example, nothing stored", run(folder, "-m", "straynode", "plan")
    for name in ("paper-detection", "paper-shift"):
        config = ROOT / "config" / f"{name}.yaml"
        yield f"Dry run of {config.name}", run(folder, *snakemake, "-n", "--configfile", config)
    if (ROOT / "results").exists():  # after `make run`
        yield "`snakemake` on the finished example", run(folder, *snakemake, "--directory", ROOT)


def detect_and_score(folder: Path, nodes: int) -> Rows:
    # In a process of its own: a child's peak memory starts from its parent's.
    run(folder, __file__, nodes)
    detect = ["-m", "straynode", "detect", "nodes.parquet", "edges.parquet", "--out", "out"]
    detect += ["--cache", "cache"]
    yield f"`detect` on {nodes:,} nodes, features cached", run(folder, *detect)
    yield "The same, with nothing to do", run(folder, *detect)
    yield "The same, at another rate", run(folder, *detect, "--false-alarm-rate", 0.01)
    score = ["-m", "straynode", "score", "out", "new-nodes.parquet", "new-edges.parquet"]
    yield f"`score` of {NEW_NODES:,} new nodes", run(folder, *score, "--out", "today.csv")


def write_graph(size: int) -> None:
    """Made-up texts, links and vectors that follow 40 classes. A fifth of 11 is labelled."""
    rng = np.random.default_rng(0)
    total = size + NEW_NODES
    classes = np.arange(total) % CLASSES
    letters = rng.integers(ord("a"), ord("z") + 1, (VOCABULARY, 6), np.uint8)
    vocabulary = letters.view("S6").ravel().astype(str).astype(object)
    centres = rng.standard_normal((CLASSES, 384), np.float32)
    spec, texts = EncoderSpec(), []
    for part in np.array_split(classes, -(-total // SHARD_SIZE)):
        words = (VOCABULARY ** rng.random((len(part), WORDS))).astype(int)
        words[:, ::3] += 1000 * part[:, None]
        batch = [" ".join(row) for row in vocabulary[words % VOCABULARY]]
        vectors = centres[part] + 2 * rng.standard_normal((len(part), 384), np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        # `score` embeds the first text again to check the encoder, so that vector must be real.
        if not texts:
            vectors[0] = embed_texts(batch[:1], spec, Path("cache"))[0]
        store_vectors(vectors_folder(spec, Path("cache")), batch, vectors)
        texts += batch

    labelled = (classes < KNOWN) & (rng.random(total) < 0.2)
    labels = np.where(labelled, np.char.add("class ", classes.astype(str)), "")
    table = pd.DataFrame({"id": np.arange(total), "text": texts, "label": labels})
    sources = rng.integers(total, size=int(LINKS_A_NODE * total))
    targets = ((total - CLASSES) * rng.random(len(sources)) ** 2).astype(np.int64)
    targets += (rng.random(len(sources)) < 2 / 3) * ((sources - targets) % CLASSES)
    edges = pd.DataFrame({"source": sources, "target": targets})
    late = edges.max(axis=1) >= size
    table[:size].to_parquet("nodes.parquet")
    table[size:].to_parquet("new-nodes.parquet")
    edges[~late].to_parquet("edges.parquet")
    edges[late].to_parquet("new-edges.parquet")


if __name__ == "__main__":
    write_graph(int(sys.argv[1]))
