"""What a call costs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

BATCH_DISCOUNT = 0.5
CACHE_WRITE_SURCHARGE = 0.25


@dataclass(frozen=True)
class Tokens:
    """One call's tokens. `input` includes those read from and written to the provider's cache."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    batch: bool = False


class Price(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    input: float = Field(ge=0, description="Dollars a million input tokens.")
    output: float = Field(ge=0, description="Dollars a million output tokens.")
    cached_input: float | None = Field(
        None, ge=0, description="The same for input read from the provider's cache; else `input`."
    )

    def cost(self, tokens: Tokens) -> float:
        cached_input = self.input if self.cached_input is None else self.cached_input
        fresh = tokens.input - tokens.cache_read + CACHE_WRITE_SURCHARGE * tokens.cache_write
        total = fresh * self.input + tokens.cache_read * cached_input + tokens.output * self.output
        return total / 1e6 * (BATCH_DISCOUNT if tokens.batch else 1)


def total_cost(costs: Sequence[float | None]) -> float | None:
    return None if None in costs else round(math.fsum(filter(None, costs)), 8)


def summed(calls: Sequence[Tokens]) -> list[dict[str, Any]]:
    """The fields of one `Tokens` for the batched calls, and of one for the others."""
    counts = ("input", "output", "cache_read", "cache_write")
    return [
        {name: sum(getattr(call, name) for call in calls if call.batch == batch) for name in counts}
        | {"batch": batch}
        for batch in sorted({call.batch for call in calls})
    ]


def repriced(usage: Mapping[str, Any], price: Mapping[str, Any] | None) -> dict[str, Any]:
    """A stored usage.json at today's `price`, which is in no key of the job that wrote it."""
    usage = dict(usage)
    if billable := usage.pop("billable", None):
        usage["cost_usd"] = billable["listed_usd"]
        if price:
            cost = Price(**price).cost
            usage["cost_usd"] = total_cost([cost(Tokens(**part)) for part in billable["tokens"]])
    return usage


def listed_cost(provider: str, model: str, tokens: Tokens) -> float | None:
    """Dollars by the list that genai-prices bundles, or None for a model that it lacks."""
    from genai_prices import Usage, calc_price

    usage = Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
    )
    try:
        listed = calc_price(
            usage,
            model,
            provider_id=provider,
            price_context={"processing": "batch"} if tokens.batch else None,
        )
    except LookupError:
        return None
    # Some models are listed with no price a token, which would come out as free.
    return None if listed.model_price.input_mtok is None else float(listed.total_price)
