"""Text embedding beside sentence-transformers' defaults. Loading the model is not timed."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from measure import Rows, compared, measured

from straynode.detect import classifier
from straynode.detect.methods import blend, gnnsafe
from straynode.detect.task import Task
from straynode.encode.cache import cached_vectors
from straynode.encode.spec import EncoderSpec
from straynode.encode.transformer import TransformerEncoder
from straynode.graph.catalog import CATALOG
from straynode.graph.example import build_example
from straynode.graph.model import Graph
from straynode.research.metrics import auroc
from straynode.research.protocol import split_nodes

SEEDS = range(300, 310)
DETECTORS = {"blend": (blend.fit, blend.score), "gnnsafe": (classifier.fit, gnnsafe.score)}


def rows(folder: Path) -> Rows:
    graph = build_example()
    texts = graph.texts
    long = [" ".join(texts[start : start + 4]) for start in range(0, len(texts), 4)]
    for name, batch in {"long": long, "short": texts}.items():
        (ours, vectors), (baseline, expected) = (
            measured(embedding, batch, reference) for reference in (False, True)
        )
        yield compared(f"Embedding {len(batch):,} {name} texts", ours, baseline)
    for name in DETECTORS:
        found, wanted = (mean_auroc(name, graph, features) for features in (vectors, expected))
        yield f"… AUROC of `{name}`", f"{found:.2f}", f"{wanted:.2f}", f"{found - wanted:+.2f}"

    encoder, embedded = TransformerEncoder(EncoderSpec()), []

    def counting(batch: Sequence[str]) -> np.ndarray:
        embedded.extend(batch)
        return encoder(batch)

    cached_vectors(texts, folder, lambda: encoder)
    changed = [text + "!" * (row % 100 == 0) for row, text in enumerate(texts)]
    cached_vectors(changed, folder, lambda: counting)
    yield f"… texts embedded after {len(texts[::100])} changed", len(embedded)


def embedding(texts: list[str], reference: bool) -> Callable[[], np.ndarray]:
    if reference:
        from sentence_transformers import SentenceTransformer

        encode = SentenceTransformer(EncoderSpec().model).encode
    else:
        encode = TransformerEncoder(EncoderSpec())
    encode(texts[:64])
    return partial(encode, texts)


def mean_auroc(name: str, graph: Graph, features: np.ndarray) -> float:
    (fit, score), figures = DETECTORS[name], []
    for seed in SEEDS:
        split, truth = split_nodes(graph, list(CATALOG["example"].known), seed=seed)
        task = Task(
            split.visible(graph), features[split.nodes], split.train, split.validation, seed
        )
        figures.append(auroc(score(fit(task), task).score[truth.test], truth.labels < 0))
    return float(np.mean(figures))
