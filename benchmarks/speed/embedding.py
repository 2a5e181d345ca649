"""Embedding on a CPU: its speed beside ONNX Runtime's int8 MiniLM, and what 8 bits cost `blend`.

The texts are those of `data/NAME/nodes.csv`. Times are CPU seconds on one thread, and include
tokenizing but not loading the model.
"""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from measure import Rows

from straynode.detect.methods import blend
from straynode.detect.task import Task
from straynode.encode.cache import Encode
from straynode.encode.cosine import unit
from straynode.encode.language import choose_encoder
from straynode.encode.runtime import runtime
from straynode.encode.spec import DEFAULT_TOKENS, EncoderSpec
from straynode.encode.texts import embed_texts, load_encoder
from straynode.graph.model import Graph
from straynode.graph.tables import read_graph
from straynode.research.metrics import auroc
from straynode.research.protocol import split_nodes

DATA = Path("data")
PEER = "Xenova/all-MiniLM-L6-v2"
# The peer is given whichever is fastest for the texts.
PEER_BATCHES = (1, 8, 32)
TIMED = {"cora": (100, "abstracts"), "banking": (1_000, "questions")}
JUDGED = ("cora", "citeseer", "banking", "stackoverflow", "huffpost", "thucnews")
MOST_NODES, FEWEST_NODES = 4_000, 10
ROUNDS, SEEDS = 5, range(5)


def rows(folder: Path) -> Rows:
    yield from speed()
    yield from quality(folder)


def speed() -> Rows:
    os.environ["OMP_NUM_THREADS"] = "1"
    ours, peer = load_encoder(EncoderSpec(precision="int8")), Peer()
    for name, (count, kind) in TIMED.items():
        texts = sample(name, count).texts
        calls = [partial(ours, texts), *(partial(peer, texts, size) for size in PEER_BATCHES)]
        own, *others = in_turns(calls)
        path, best = f"Embedding {count:,} {kind}", min(others)
        yield path, f"{own:.2f} s", f"{best:.2f} s", f"{best / own:.2f}x"
        few = texts[:40]
        own, other = in_turns([partial(one_by_one, encode, few) for encode in (ours, peer)])
        each = (f"{1000 * seconds / len(few):.1f} ms" for seconds in (own, other))
        yield "… one at a time", *each, f"{other / own:.2f}x"
        exact = embed_texts(few, EncoderSpec(precision="float"))
        cosines = ((encode(few) * exact).sum(1).mean() for encode in (ours, peer))
        yield "… cosine with float32 vectors", *(f"{cosine:.4f}" for cosine in cosines)
        moved = (abs(encode(few) - one_by_one(encode, few)).max() for encode in (ours, peer))
        yield "… most that a batch changes a number", *(f"{change:.2g}" for change in moved)


def quality(cache: Path) -> Rows:
    for name in JUDGED:
        graph = without_tiny_classes(sample(name, MOST_NODES))
        spec = choose_encoder(graph.texts)[0]
        rough, exact = (
            mean_auroc(graph, embed_texts(graph.texts, spec.at(precision), cache))
            for precision in ("int8", "float")
        )
        path = f"AUROC of `blend` on {name}, int8 and float"
        yield path, f"{rough:.2f}", f"{exact:.2f}", f"{rough - exact:+.2f}"


class Peer:
    """Texts are sorted by length, so that little of a batch is padding."""

    def __init__(self) -> None:
        from huggingface_hub import hf_hub_download
        from tokenizers import Tokenizer

        options = runtime().SessionOptions()
        options.intra_op_num_threads = 1
        model = hf_hub_download(PEER, "onnx/model_quantized.onnx")
        self.session = runtime().InferenceSession(model, options)
        self.tokenizer = Tokenizer.from_file(hf_hub_download(PEER, "tokenizer.json"))
        self.tokenizer.enable_truncation(DEFAULT_TOKENS)
        self.tokenizer.no_padding()

    def __call__(self, texts: Sequence[str], batch_size: int = 32) -> np.ndarray:
        tokens = [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts)]
        order, sums = np.argsort([len(ids) for ids in tokens]), []
        for start in range(0, len(order), batch_size):
            batch = [tokens[row] for row in order[start : start + batch_size]]
            ids = np.array([row + [0] * (len(batch[-1]) - len(row)) for row in batch])
            inputs = {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids}
            hidden = self.session.run(None, inputs)[0]
            sums.append(np.einsum("bt,btd->bd", np.sign(ids).astype(np.float32), hidden))
        return unit(np.concatenate(sums)[np.argsort(order)])


def sample(name: str, count: int) -> Graph:
    edges = DATA / name / "edges.csv"
    graph = read_graph(DATA / name / "nodes.csv", edges if edges.exists() else None)[0]
    return graph.subgraph(np.random.default_rng(0).permutation(len(graph))[:count])


def without_tiny_classes(graph: Graph) -> Graph:
    """They could not be split, if they were drawn as known ones."""
    kept = graph.subgraph(np.flatnonzero(np.bincount(graph.labels)[graph.labels] >= FEWEST_NODES))
    used, labels = np.unique(kept.labels, return_inverse=True)
    return replace(kept, labels=labels, classes=[graph.classes[index] for index in used])


def one_by_one(encode: Encode, texts: Sequence[str]) -> np.ndarray:
    return np.concatenate([encode([text]) for text in texts])


def in_turns(calls: Sequence[Callable[[], object]]) -> np.ndarray:
    """Each call's median time. Taking turns spreads the machine's changing load over them all."""
    seconds = np.empty((ROUNDS, len(calls)))
    for turn, call in np.ndindex(seconds.shape):
        started = time.process_time()
        calls[call]()
        seconds[turn, call] = time.process_time() - started
    return np.median(seconds, axis=0)


def mean_auroc(graph: Graph, features: np.ndarray) -> float:
    """Each seed draws half of the classes as the known ones, and labels a fifth of their nodes."""
    figures = []
    for seed in SEEDS:
        split, truth = split_nodes(graph, [], seed=seed)
        task = Task(
            split.visible(graph), features[split.nodes], split.train, split.validation, seed
        )
        score = blend.score(blend.fit(task), task).score
        figures.append(auroc(score[truth.test], truth.labels < 0))
    return float(np.mean(figures))
