"""The paths that run a model, in this process. Loading the model is not timed."""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from straynode.encode.neighbours import NeighbourIndex
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import embed_texts
from straynode.graph.catalog import CATALOG
from straynode.graph.example import build_example
from straynode.graph.split import split_nodes
from straynode.llm.client import LLM
from straynode.llm.request import Request
from straynode.llm.spec import LLMSpec
from straynode.outliers.spec import OutlierSpec
from straynode.outliers.strengths import one_per_pair, strength_requests
from straynode.outliers.synthesis import draft_outliers, text_requests
from straynode.workflow.planner import LIBRARY

Rows = Iterator[tuple[str, ...]]
PROMPTS = LIBRARY / "outliers" / "prompts"
EXAMPLE, DEFAULTS = CATALOG["example"], OutlierSpec()
SMALL_LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def compared(path: str, ours: float, baseline: float, unit: str) -> tuple[str, ...]:
    return path, f"{ours:.3g} {unit}", f"{baseline:.3g} {unit}", f"{baseline / ours:.1f}x"


def edge_scoring(_: Path) -> Rows:
    """At the default ten candidates of each kind an outlier, and with many more pairs a node."""
    import torch

    from straynode.outliers.predictor import PAIRS_AT_ONCE, EdgePredictor

    width = 576
    model = EdgePredictor(width)
    joined = torch.nn.Linear(2 * width, model.output.in_features)

    def concatenated(vectors: torch.Tensor, pairs: torch.Tensor) -> list[torch.Tensor]:
        chunks = pairs.split(PAIRS_AT_ONCE)
        return [model.output(joined(vectors[chunk].flatten(1)).relu()) for chunk in chunks]

    for nodes, count in ((20_000, 40_000), (20_000, 1_000_000)):
        vectors, pairs = torch.randn(nodes, width), torch.randint(nodes, (count, 2))
        with torch.inference_mode():
            ours, baseline = (
                min(timed(partial(score, vectors, pairs))[0] for _ in range(3)) / count * 1e6
                for score in (model, concatenated)
            )
        yield compared(f"Edge scoring, {count // nodes} pairs a node", ours, baseline, "µs a pair")


def embedding(folder: Path) -> Rows:
    from sentence_transformers import SentenceTransformer

    from straynode.encode.transformer import TransformerEncoder

    spec, texts = EncoderSpec(), build_example().texts
    encoder, reference = TransformerEncoder(spec), SentenceTransformer(spec.model)
    long = [" ".join(texts[start : start + 4]) for start in range(0, len(texts), 4)]
    encoder(texts[:64]), reference.encode(texts[:64])
    for name, batch in (("long", long), ("short", texts)):
        ours, vectors = timed(partial(encoder, batch))
        baseline, expected = timed(partial(reference.encode, batch))
        yield compared(f"Embedding {len(batch):,} {name} texts", ours, baseline, "s")
    yield "Least cosine to the baseline's vector", f"{(vectors * expected).sum(1).min():.4f}"

    embed_texts(texts, spec, folder)
    changed = [text + "!" * (row % 100 == 0) for row, text in enumerate(texts)]
    seconds, _ = timed(partial(embed_texts, changed, spec, folder))
    yield "The short texts again, 1% changed, with loading", f"{seconds:.2f} s"

    pool, queries = vectors[100:], vectors[:100]
    index = NeighbourIndex(pool.shape[1], len(pool))
    index.add(pool)
    exact = np.argsort(-queries @ pool.T)[:, : DEFAULTS.candidates]
    recall = np.mean(list(map(np.isin, index.nearest(queries, DEFAULTS.candidates), exact)))
    yield f"Candidate recall among {len(pool):,} nodes", f"{recall:.1%}"


def generation(folder: Path) -> Rows:
    """The example's requests for outliers, against one schema-constrained `generate` call each."""
    import torch
    from xgrammar.contrib.hf import LogitsProcessor

    from straynode.llm.providers.transformers import Provider

    llm = _small_llm(folder)
    requests = _text_requests(DEFAULTS.limit)
    llm.ask([Request("", "Warm up.", requests[0].schema, requests[0].max_tokens)])
    ours, _ = timed(partial(llm.ask, requests))

    provider = Provider(llm.spec)
    model = provider.model.model
    model.set_attn_implementation("sdpa")

    def generate(request: Request) -> None:
        ids = torch.tensor([provider._encode(request.system, request.prompt)], device=model.device)
        schema = json.dumps(request.schema)
        grammar = provider.grammars.compile_json_schema(schema, any_whitespace=False)
        model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            max_new_tokens=request.max_tokens,
            do_sample=True,
            temperature=request.temperature,
            logits_processor=[LogitsProcessor(grammar)],
        )

    torch.manual_seed(0)
    baseline = [timed(partial(generate, llm.as_sent(request)))[0] for request in requests[::6]]
    yield compared("Local LLM, 135M", ours / len(requests), np.mean(baseline), "s a request")


def llm_use(folder: Path) -> Rows:
    """Estimated for the example's outliers. Real texts stand in for the ones to be written."""
    count, texts = DEFAULTS.limit, build_example().texts
    questions = [(n, list(range(max(0, n - DEFAULTS.neighbours), n))) for n in range(1, count)]
    ours, paper = (
        _small_llm(folder).estimate(
            _text_requests(count)
            + strength_requests(
                PROMPTS / "strengths.txt", texts[::20], asked, EXAMPLE.domain, DEFAULTS.words
            )
        )
        for asked in (questions, one_per_pair(questions))
    )
    for key in ("calls", "input_tokens"):
        name = f"LLM {key.replace('_', ' ')} for {count} outliers"
        yield name, f"{ours[key]:,}", f"{paper[key]:,}", f"{ours[key] / paper[key]:.0%}"


def _small_llm(folder: Path) -> LLM:
    spec = LLMSpec(model=SMALL_LLM)
    return LLM(spec, cache=folder, ledger=folder / "ledger", budget_usd=0, stage="benchmark")


def _text_requests(count: int) -> list[Request]:
    graph = build_example()
    split, _ = split_nodes(graph, list(EXAMPLE.known), seed=100)
    graph, categories = split.visible(graph), [["number theory", "finance"]] * len(EXAMPLE.known)
    options = {"subgraph_size": DEFAULTS.subgraph_size, "hard": True, "seed": 100}
    drafts = draft_outliers(graph, split.train, categories, count=count, **options)
    return text_requests(PROMPTS / "texts.txt", graph, drafts, EXAMPLE.domain, DEFAULTS.words)
