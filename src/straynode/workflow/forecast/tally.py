"""Counts what a job would ask, in place of its LLM."""

import random
import string
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from straynode.llm.client import LLM, Reply
from straynode.llm.estimates import FILL
from straynode.llm.prices import Tokens
from straynode.llm.request import Request
from straynode.llm.schemas import Schema
from straynode.llm.spec import LLMSpec

COUNTS = ("calls", "cached", "input_tokens", "output_tokens", "cost_usd", "max_cost_usd")
UNBOUNDED_CHARACTERS, UNBOUNDED_ITEMS = 200, 3


@dataclass
class Tally:
    """One job's estimate. A count is None where it is unknown, and `problem` may say why.

    `exact` stays true until the job is handed something made up. If requests are to be `shown`,
    `unsent` holds each that would be made, with whether it is exact.
    """

    shown: bool = False
    counts: dict[str, Any] = field(default_factory=lambda: dict.fromkeys(COUNTS, 0))
    exact: bool = True
    is_bound: bool = False
    problem: str | None = None
    unsent: list[tuple[Request, bool]] = field(default_factory=list)


def add_up(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    columns = {name: [row.get(name, 0) for row in rows] for name in COUNTS}
    return {name: None if None in values else sum(values) for name, values in columns.items()}


class CountingLLM(LLM):
    """Gives cached replies, and makes up the others. `asked` is shared by all of a plan's jobs."""

    def __init__(self, spec: LLMSpec, *, tally: Tally, asked: set[str], **options: Any) -> None:
        super().__init__(spec, **options)
        self._tally, self._asked_before = tally, asked

    def ask(self, requests: Sequence[Request]) -> list[Reply | None]:
        keys, sent = self._prepare(requests)
        given = dict(zip(keys, requests, strict=True))
        entries = {key: self._settled(key) for key in given}
        new = [key for key in given if key not in self._asked_before]
        self._asked_before.update(new)
        tally = self._tally
        tally.counts = add_up([tally.counts, self.estimate([given[key] for key in new])])
        if tally.shown:
            tally.unsent += [(sent[key], tally.exact) for key in new if not entries[key]]
        tally.exact &= all(entries.values())
        self.guessing |= not all(entries.values())
        replies = {
            key: entry.reply if entry else made_up(given[key].schema, random.Random(key))
            for key, entry in entries.items()
        }
        return [replies[key] for key in keys]

    def _totals(self, calls: Sequence[Tokens]) -> dict[str, Any]:
        """Priced by the mean call, because looking up a price takes longer than all the rest."""
        if not calls:
            return super()._totals(calls)
        prompts, replies = sum(call.input for call in calls), sum(call.output for call in calls)
        mean = Tokens(
            round(prompts / len(calls)), round(replies / len(calls)), batch=calls[0].batch
        )
        cost = self.spec.cost(mean)
        cost = cost and cost * len(calls)
        return {"input_tokens": prompts, "output_tokens": replies, "cost_usd": cost}


def made_up(schema: Schema, rng: random.Random) -> Any:
    """A value of the size that `straynode.llm.estimates` expects."""
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if schema["type"] == "object":
        return {name: made_up(part, rng) for name, part in schema["properties"].items()}
    if schema["type"] == "array":
        least = schema.get("minItems", 0)
        count = (least + schema.get("maxItems", least + UNBOUNDED_ITEMS) + 1) // 2
        return [made_up(schema["items"], rng) for _ in range(count)]
    if schema["type"] == "string":
        least = schema.get("minLength", 0)
        most = schema.get("maxLength", least + UNBOUNDED_CHARACTERS)
        length = round(least + FILL * (most - least))
        return " ".join(rng.choices(_vocabulary(), k=length // 3 + 1))[:length]
    return schema.get("minimum", 0)


@cache
def _vocabulary() -> list[str]:
    rng = random.Random(0)
    return ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 10))) for _ in range(5000)]
