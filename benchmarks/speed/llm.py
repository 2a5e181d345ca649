"""A local LLM's throughput, and the calls and tokens of one LLMGuard run."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from measure import Rows, compared, measured

from straynode.graph.catalog import CATALOG
from straynode.graph.example import build_example
from straynode.llm.client import LLM
from straynode.llm.request import Request
from straynode.llm.spec import LLMSpec
from straynode.outliers.spec import OutlierSpec
from straynode.outliers.strengths import one_per_pair, strength_requests
from straynode.outliers.synthesis import Writer, draft_outliers
from straynode.research.protocol import split_nodes
from straynode.workflow.location import PACKAGE

PROMPTS = PACKAGE / "outliers" / "prompts"
EXAMPLE, DEFAULTS = CATALOG["example"], OutlierSpec()
SMALL_LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The baseline takes one request in so many.
SAMPLED = 3


def rows(folder: Path) -> Rows:
    requests = _text_requests(DEFAULTS.limit)
    ours, _ = measured(batched, folder, requests)
    sample, _ = measured(one_by_one, folder, requests[::SAMPLED])
    baseline = replace(sample, seconds=sample.seconds * SAMPLED)
    yield compared(f"Local LLM, 135M, {len(requests)} outliers", ours, baseline)
    yield from llm_use(folder / "no-replies")


def batched(folder: Path, requests: list[Request]) -> Callable[[], object]:
    llm = _small_llm(folder)
    llm.ask([replace(requests[0], system="", prompt="Warm up.")])
    return partial(llm.ask, requests)


def one_by_one(folder: Path, requests: list[Request]) -> Callable[[], object]:
    """One schema-constrained `generate` call a prompt."""
    import torch
    from xgrammar.contrib.hf import LogitsProcessor

    from straynode.llm.providers.transformers import Provider

    llm = _small_llm(folder)
    provider = Provider(llm.spec)
    model = provider.model().model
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
    generate(llm.as_sent(requests[0]))
    return lambda: [generate(llm.as_sent(request)) for request in requests]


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
    writer = Writer(PROMPTS / "texts.txt", graph, graph.classes, EXAMPLE.domain, DEFAULTS.words)
    return [writer.request(draft, index) for index, draft in enumerate(drafts)]
