"""Estimates LLM use by running each asking stage's own script against an LLM that only counts.

Inputs that are not stored yet are built in a scratch folder. The store, the caches and the ledger
are only read. Where that is impossible or would take too long, the rule's bound is taken.
"""

import io
import math
import runpy
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from straynode.encode.cache import cached_vectors
from straynode.encode.cosine import unit
from straynode.encode.spec import EncoderSpec
from straynode.encode.texts import vectors_folder
from straynode.errors import StraynodeError
from straynode.files import read_arrays
from straynode.graph.catalog import Download
from straynode.graph.download import mirrored
from straynode.graph.model import Graph
from straynode.llm.estimates import count_tokens
from straynode.llm.prices import Tokens
from straynode.llm.spec import LLMSpec
from straynode.store.job import Job
from straynode.store.plan import Artifact
from straynode.store.runner import is_intact
from straynode.workflow.forecast.bounds import Bound, GraphSize
from straynode.workflow.forecast.tally import COUNTS, CountingLLM, Tally
from straynode.workflow.wiring import Wiring

TOKENS_A_WORD, TOKENS_A_CLASS, SCHEMA_TOKENS = 1.3, 8, 80
# For a public graph that is not downloaded yet: abstracts are about this long.
USUAL_WORDS, MOST_CLASSES = 170, 47
RANDOM_WIDTH = 64


class Unavailable(Exception):
    """Only a real run can make this."""


@dataclass
class Rehearsal:
    """`most_requests` are counted one by one. If that is infinite, the tallies keep them too."""

    wiring: Wiring
    scratch: Path
    most_requests: float
    _tallies: dict[Artifact, Tally] = field(default_factory=dict)
    _sizes: dict[Artifact, GraphSize] = field(default_factory=dict)
    _asked: set[str] = field(default_factory=set)

    def tally(self, artifact: Artifact) -> Tally:
        """What a job would ask that neither the cache nor an earlier job answers."""
        if artifact not in self._tallies:
            tally = self._tallies[artifact] = Tally(shown=math.isinf(self.most_requests))
            try:
                self._rehearse(artifact, tally)
            except Unavailable:
                tally.counts, tally.is_bound = self._counts_at_most(artifact), True
            except StraynodeError as error:
                tally.counts, tally.problem = dict.fromkeys(COUNTS), str(error)
        return self._tallies[artifact]

    def _folder(self, artifact: Artifact, user: Tally) -> Path:
        if artifact not in self._tallies and is_intact(artifact.manifest):
            return artifact.folder
        if (tally := self.tally(artifact)).problem:
            raise StraynodeError(tally.problem)
        if tally.is_bound:
            raise Unavailable
        user.exact &= tally.exact
        return self.scratch / artifact.key

    def _rehearse(self, artifact: Artifact, tally: Tally) -> None:
        context, settings = artifact.context, artifact.recipe["settings"]
        downloads = [Download(**item) for item in settings.get("downloads", [])]
        if not all(mirrored(download, context["mirror"]) for download in downloads):
            raise Unavailable
        if asks := "llm" in context:
            bound = self._bound(artifact)
            if not bound.countable or len(self._asked) + bound.calls > self.most_requests:
                raise Unavailable
        inputs = {role: self._folder(item, tally) for role, item in artifact.inputs.items()}
        if not (asks or tally.exact):
            raise Unavailable
        job = Job(
            stage=artifact.stage,
            settings=settings,
            inputs=inputs,
            files=artifact.files,
            # Should a script reach a real client after all, that client sends nothing.
            context=(context | {"llm": context["llm"] | {"replay": True}}) if asks else context,
            cache=self.wiring.plan.cache,
            output=self.scratch / artifact.key,
            make_llm=lambda _, **options: CountingLLM(
                LLMSpec(**context["llm"]), tally=tally, asked=self._asked, **options
            ),
            embed=partial(_cached_or_random, tally),
        )
        job.output.mkdir()
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            runpy.run_path(str(self.wiring.plan.scripts / f"{job.stage}.py"))["main"](job)

    def _bound(self, artifact: Artifact) -> Bound:
        stage, case = self.wiring.origins[artifact]
        return stage.call.at_most(case, self._size(artifact))

    def _counts_at_most(self, artifact: Artifact) -> dict[str, Any]:
        if "llm" not in artifact.context:
            return {}
        bound, graph = self._bound(artifact), self._size(artifact)
        sent = TOKENS_A_WORD * bound.texts * min(bound.words, graph.words_a_text)
        for prompt in (path for path in artifact.files.values() if path.suffix == ".txt"):
            sent += count_tokens(prompt.read_text(errors="replace"))
            sent += SCHEMA_TOKENS + TOKENS_A_CLASS * graph.classes
        spec, calls = LLMSpec(**artifact.context["llm"]), math.ceil(bound.calls)
        call = Tokens(round(sent), round(TOKENS_A_WORD * bound.reply_words), batch=spec.batch)
        longest = replace(call, output=2 * call.output + spec.reasoning_allowance)
        costs = [price and price * calls for price in map(spec.cost, (call, longest))]
        counts = (calls, 0, calls * call.input, calls * call.output, *costs)
        return dict(zip(COUNTS, counts, strict=True))

    def _size(self, artifact: Artifact) -> GraphSize:
        while "graph" not in artifact.inputs:
            artifact = next(iter(artifact.inputs.values()))
        if (made := artifact.inputs["graph"]) not in self._sizes:
            try:
                graph = Graph.load(self._folder(made, Tally()))
                sample = graph.texts[:: 1 + len(graph) // 1000]
                words = fmean(map(count_tokens, sample)) / TOKENS_A_WORD
                self._sizes[made] = GraphSize(len(graph), len(graph.classes), words)
            except Unavailable:
                case = self.wiring.origins[artifact][1]
                assert case.source is not None
                nodes = min(case.source.nodes, case.graph_sample or case.source.nodes)
                classes = len(case.source.classes or range(MOST_CLASSES))
                self._sizes[made] = GraphSize(nodes, classes, USUAL_WORDS)
        return self._sizes[made]


def _cached_or_random(
    tally: Tally, texts: Sequence[str], spec: EncoderSpec, cache: Path
) -> np.ndarray:
    folder = vectors_folder(spec, cache)

    def make_up(missing: Sequence[str]) -> np.ndarray:
        tally.exact, shard = False, next(folder.glob("*.safetensors"), None)
        width = read_arrays(shard)["vectors"].shape[1] if shard else RANDOM_WIDTH
        return unit(np.random.default_rng(len(missing)).standard_normal((len(missing), width), "f"))

    return cached_vectors(texts, folder, lambda: make_up, store=False, shown=False)
