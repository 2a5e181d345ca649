"""Runs a BERT sentence encoder on the CPU with ONNX Runtime, without torch or transformers."""

import os
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from straynode.encode.layout import Layout, read_layout, settings_in
from straynode.encode.progress import counted
from straynode.encode.runtime import session
from straynode.encode.spec import EncoderSpec
from straynode.encode.tokens import FileReader, has_plain_tokenizer
from straynode.errors import InputError
from straynode.files import atomic, read_arrays
from straynode.fingerprint import fingerprint, hash_file, own_cache
from straynode.hub import loading

# Raise this when the graph changes, to leave converted models and their 8-bit vectors behind.
GRAPH_VERSION = 1
WEIGHTS = "model.safetensors"
WORDS, PLACES, KINDS = (
    f"embeddings.{name}_embeddings.weight" for name in ("word", "position", "token_type")
)
# As transformers assumes them, where a config is silent.
PLAIN_BERT = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
SIZES = {"hidden_size", "num_attention_heads", "num_hidden_layers"}
# An ONNX file cannot exceed 2 GiB.
MOST_BYTES = 2 * 10**9
# A batch's activations then stay in the processor's cache.
BATCH_TOKENS = 512
# They merge operators into ones that are slower on a CPU.
SLOWER_FUSIONS = ["SkipLayerNormFusion", "BiasGeluFusion"]


def is_plain_bert(layout: Layout) -> bool:
    """Whether `BertEncoder` can run the model. Any other is left to transformers."""
    weights = layout.body / WEIGHTS
    with loading(layout.model):
        config = settings_in(layout.body / "config.json")
        if not (
            config.get("model_type") == "bert"
            and config.keys() >= SIZES
            and all(config.get(key, value) == value for key, value in PLAIN_BERT.items())
            and layout.pooling in (("mean",), ("cls",))
            and (layout.pool_prefix or not layout.prefix)
            and all(kind in ("Normalize", "Dropout") for kind, _ in layout.layers)
            and has_plain_tokenizer(layout.body)
            and weights.is_file()
            and weights.stat().st_size < MOST_BYTES
        ):
            return False
        last = f"encoder.layer.{config['num_hidden_layers'] - 1}.output.LayerNorm.weight"
        with safe_open(weights, "numpy") as file:
            named = {WORDS, last} <= set(file.keys())
            return named and file.get_slice(WORDS).get_dtype() in ("F32", "F16")


class BertEncoder:
    """Gives one unit vector a text, whatever the texts beside it. Threads can share it.

    Each batch runs on one thread. So a single text wakes no pool, and none spins afterwards.
    """

    def __init__(self, spec: EncoderSpec) -> None:
        self.layout = layout = read_layout(spec)
        if not is_plain_bert(layout):
            raise InputError(
                f"model {spec.model!r} cannot run in int8, which is for BERT models with "
                "safetensors weights and plain pooling: leave `encoder.precision` out"
            )
        self.reader = FileReader(layout)
        with loading(spec.model):
            self.session = session(
                _converted(layout.body, int8=spec.precision == "int8"), SLOWER_FUSIONS
            )
            # The vocabulary's table is most of a model, and stays on disk.
            weights = read_arrays(layout.body / WEIGHTS)
            self.words = weights[WORDS]
            self.places = weights[PLACES].astype(np.float32) + weights[KINDS][0]

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        tokens = self.reader(texts)
        batches = list(_batches_of_one_length(tokens))
        ids = (np.array([tokens[row] for row in batch]) for batch in batches)
        pooled = _on_every_core(self._pooled, ids, len(batches))
        vectors = np.empty((len(texts), self.words.shape[1]), np.float32)
        for batch, rows in zip(counted(batches, tokens), pooled, strict=True):
            vectors[batch] = rows
        vectors = vectors[:, : self.layout.width]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _pooled(self, ids: np.ndarray) -> np.ndarray:
        embeddings = self.words[ids] + self.places[: ids.shape[1]]
        [hidden] = self.session.run(None, {"embeddings": embeddings})
        return hidden[:, 0].copy() if self.layout.pooling == ("cls",) else hidden.mean(1)


def _batches_of_one_length(tokens: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    lengths = [len(ids) for ids in tokens]
    by_length = sorted(range(len(tokens)), key=lengths.__getitem__, reverse=True)
    for length, group in groupby(by_length, lengths.__getitem__):
        rows, size = list(group), max(1, BATCH_TOKENS // length)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))


def _on_every_core(work: Any, batches: Iterator[np.ndarray], count: int) -> Iterator[np.ndarray]:
    if count == 1 or (threads := thread_count()) == 1:
        yield from map(work, batches)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, batches)


def thread_count() -> int:
    """Snakemake gives a job its share of the cores in OMP_NUM_THREADS."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    from joblib import cpu_count  # which heeds a container's quota

    return cpu_count()


def _converted(body: Path, *, int8: bool) -> bytes:
    """The model's graph. It is kept under its checksum, so a damaged one is made again."""
    config = settings_in(body / "config.json")
    key = fingerprint([hash_file(body / WEIGHTS), config, int8, GRAPH_VERSION])
    folder = own_cache() / "encoders"
    with suppress(OSError):
        for path in folder.glob(f"{key}.*.onnx"):
            if path.name == _file_name(key, graph := path.read_bytes()):
                return graph
    from straynode.encode.bert_graph import bert_graph

    with safe_open(body / WEIGHTS, "numpy") as file:
        names = set(file.keys()) - {WORDS}
        weights = {name: file.get_tensor(name).astype(np.float32) for name in names}
    graph = bert_graph(config, weights, int8=int8)
    # A read-only home costs time, not correctness.
    with suppress(OSError), atomic(folder / _file_name(key, graph)) as scratch:
        scratch.touch(0o600)  # The model may have been tuned on private texts.
        scratch.write_bytes(graph)
    return graph


def _file_name(key: str, graph: bytes) -> str:
    return f"{key}.{zlib.crc32(graph):08x}.onnx"
