"""Asks a language model, through the reply cache and under the dollar cap."""

import importlib
import json
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from straynode.errors import StraynodeError
from straynode.extras import LOCAL_LLM, require
from straynode.fingerprint import fingerprint
from straynode.llm import estimates
from straynode.llm.assignment import CUT_OFF, REJECTED, Assignment
from straynode.llm.cache import Entry, ReplyCache
from straynode.llm.ledger import Ledger
from straynode.llm.prices import Tokens, total_cost
from straynode.llm.request import Request
from straynode.llm.schemas import describe
from straynode.llm.spec import ADDRESSES, LLMSpec
from straynode.progress import ProgressBar

Reply = dict[str, Any]


class LLM:
    """`cache` is the workflow's cache folder; `ledger` is a folder in the working directory."""

    # Only in a forecast, once a reply has been made up.
    guessing = False

    def __init__(
        self, spec: LLMSpec, *, cache: Path, ledger: Path, budget_usd: float, stage: str
    ) -> None:
        self.spec = spec
        self._stage = stage
        self._identity = spec.identity()
        self._cache = ReplyCache(cache)
        self._ledger = Ledger(ledger, budget_usd, stage, spec.model)
        self._provider: Any = None
        self._used: dict[str, Entry] = {}
        self._asked = 0

    def ask(self, requests: Sequence[Request]) -> list[Reply | None]:
        """Replies in order; None for a request that keeps being refused or answered invalidly."""
        keys, distinct = self._prepare(requests)
        found = {key: self._used.get(key) or self._settled(key) for key in distinct}
        entries = self._used | {key: entry for key, entry in found.items() if entry}
        allowed = self._failures_allowed(len(self._used.keys() | distinct.keys()))
        if _count_failures(entries) > allowed and not self.spec.replay:
            # Failures that a larger step could bear get another chance.
            entries = self._used | {k: e for k, e in entries.items() if e.reply is not None}
        if missing := {key: request for key, request in distinct.items() if key not in entries}:
            entries |= self._fetch(missing, allowed - _count_failures(entries))
        self._used = entries
        return [entries[key].reply for key in keys]

    def usage(self) -> dict[str, Any]:
        """Totals over the distinct requests so far, whoever paid for them.

        Wasted tries are only in the ledger, so that faults do not change a method's cost.
        """
        entries = [self._used[key] for key in sorted(self._used)]
        return {
            "requests": len(entries),
            "cached": len(entries) - self._asked,
            "failed": _count_failures(self._used),
            **self._totals([entry.tokens for entry in entries]),
            "seconds": round(sum(entry.seconds for entry in entries), 3),
            "billable": self.spec.billable([entry.tokens for entry in entries]),
        }

    def estimate(self, requests: Sequence[Request]) -> dict[str, Any]:
        """What asking would take, net of cached replies. Reasoning is in `max_cost_usd` only."""
        distinct = self._prepare(requests)[1]
        missing = [request for key, request in distinct.items() if not self._settled(key)]
        expected, longest = [], []
        for request in missing:
            prompt = estimates.input_tokens(request, with_schema=self.spec.provider in ADDRESSES)
            tokens = Tokens(prompt, estimates.output_tokens(request), batch=self.spec.batch)
            expected.append(tokens)
            limit = request.max_tokens + self.spec.reasoning_allowance
            longest.append(replace(tokens, output=limit))
        return {
            "requests": len(distinct),
            "cached": len(distinct) - len(missing),
            "calls": len(missing),
            **self._totals(expected),
            "max_cost_usd": self._totals(longest)["cost_usd"],
        }

    def as_sent(self, request: Request) -> Request:
        """The request as the model sees it. Only the paid services show it the schema."""
        if self.spec.provider in ADDRESSES:
            return request
        shape = f"Reply in JSON: {describe(request.schema)}"
        return replace(request, system=f"{request.system}\n{shape}".lstrip())

    def _prepare(self, requests: Sequence[Request]) -> tuple[list[str], dict[str, Request]]:
        sent = [self.as_sent(request) for request in requests]
        keys = [self._key(request) for request in sent]
        return keys, dict(zip(keys, sent, strict=True))

    def _settled(self, key: str) -> Entry | None:
        """The cached entry, unless it is a gap that the server or a setting may have mended."""
        entry = self._cache.get(key)
        mendable = entry and (entry.problem or "").startswith((REJECTED, CUT_OFF))
        return None if mendable and self.spec.hosted and not self.spec.replay else entry

    def _key(self, request: Request) -> str:
        schema = json.dumps(request.schema)  # as text, because the order of fields matters
        settings = [int(request.max_tokens), float(request.temperature), int(request.sample)]
        return fingerprint([self._identity, request.system, request.prompt, schema, *settings])

    def _failures_allowed(self, requests: int) -> int:
        share = self.spec.max_failed_share
        return requests if share == 1 else min(math.ceil(round(share * requests, 9)), requests - 1)

    def _fetch(self, missing: dict[str, Request], allowed: int) -> dict[str, Entry]:
        spec = self.spec
        if spec.replay:
            raise StraynodeError(
                f"{spec.model} is set to `replay`, but the cache lacks {len(missing)} of the "
                f"replies for {self._stage}: import them, or turn `replay` off"
            )
        spec.check_ready()
        if not (spec.hosted or self._provider):
            require(f"the local LLM {spec.model}", *LOCAL_LLM)
        self._provider = self._provider or importlib.import_module(spec.module).Provider(spec)
        with ProgressBar(
            total=len(missing), desc=self._stage, unit="reply", mininterval=5
        ) as progress:
            work = Assignment(
                spec.model, missing, self._cache, self._ledger, spec.attempts, allowed, progress
            )
            self._provider.answer(work)
        work.check_failures()
        # Stored only now: a step that fails on them must be free to ask again.
        for key, entry in work.done.items():
            if entry.reply is None and not self._settled(key):
                self._cache.put(key, entry)
        self._asked += len(missing)
        return work.done

    def _totals(self, calls: Sequence[Tokens]) -> dict[str, Any]:
        return {
            "input_tokens": sum(tokens.input for tokens in calls),
            "output_tokens": sum(tokens.output for tokens in calls),
            "cost_usd": total_cost([self.spec.cost(tokens) for tokens in calls]),
        }


def _count_failures(entries: dict[str, Entry]) -> int:
    return sum(entry.reply is None for entry in entries.values())
