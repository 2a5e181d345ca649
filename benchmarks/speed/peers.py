"""The peers' parts of the benchmark, run in a graph's folder: `python peers.py FUNCTION`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd


def fill_cache() -> None:
    """For another version of straynode, which is the one on PYTHONPATH."""
    from straynode.encode.cache import SHARD_SIZE, store_vectors
    from straynode.encode.spec import EncoderSpec
    from straynode.encode.texts import vectors_folder

    texts, vectors = pd.read_parquet("nodes.parquet")["text"].tolist(), np.load("vectors.npy")
    folder = vectors_folder(EncoderSpec(), Path("baseline-cache"))
    for start in range(0, 0 if folder.exists() else len(texts), SHARD_SIZE):
        store_vectors(
            folder, texts[start : start + SHARD_SIZE], vectors[start : start + SHARD_SIZE]
        )


def cleanlab() -> None:
    from cleanlab.outlier import OutOfDistribution

    nodes, vectors = (
        pd.read_parquet("nodes.parquet", columns=["id", "label"]),
        np.load("vectors.npy"),
    )
    labelled, scorer = (nodes["label"] != "").to_numpy(), OutOfDistribution()
    scorer.fit(features=vectors[labelled], verbose=False)
    scores = -scorer.score(features=vectors[~labelled])
    nodes[~labelled].assign(score=scores).to_parquet("cleanlab.parquet")


if __name__ == "__main__":
    {"fill_cache": fill_cache, "cleanlab": cleanlab}[sys.argv[1]]()
