"""Which language model answers, where, and at what price."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, model_validator

from straynode.errors import InputError
from straynode.fingerprint import model_identity
from straynode.llm.prices import Price, Tokens, listed_cost, summed, total_cost

# Each has a module of its name in providers/.
ProviderName = Literal["transformers", "openai", "anthropic", "openai-compatible"]
PROVIDERS = sorted(get_args(ProviderName))
# The paid services. Their SDKs read variables that start with the name in capitals.
ADDRESSES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
LOOPBACK = {"localhost", "127.0.0.1", "::1"}
DEFAULT_REASONING_TOKENS = 2048


class LLMSpec(BaseModel):
    # A key pasted into the wrong field must not be echoed in the error.
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    provider: ProviderName = Field(
        "transformers", description="Who runs the model; `transformers` is this machine."
    )
    model: str = Field(
        min_length=1, description="The provider's name for the model, or a local model's folder."
    )
    revision: str = Field("main", description="Branch, tag or commit of a local model.")
    base_url: str | None = Field(
        None, description="The server's address. Required for `openai-compatible`."
    )
    api_key_env: str | None = Field(
        None,
        pattern=r"^[A-Z_][A-Z0-9_]*$",
        description="The environment variable that holds the key. By default OPENAI_API_KEY or "
        "ANTHROPIC_API_KEY for those services, and no key for `openai-compatible`.",
    )
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = Field(
        None,
        description="How long a hosted model reasons; `none` is as little as it can. "
        "By default the provider decides.",
    )
    reasoning_tokens: int | None = Field(
        None,
        ge=0,
        description="Output tokens allowed for reasoning, on top of the reply's. By default "
        f"{DEFAULT_REASONING_TOKENS} for a model that reasons.",
    )
    price: Price | None = Field(None, description="Replaces the price that genai-prices lists.")
    batch: bool = Field(
        False, description="Use OpenAI's or Anthropic's batch API: half price, within 24 hours."
    )
    concurrency: int = Field(
        32,
        gt=0,
        le=256,
        description="Most requests in flight: to one server, over all jobs of a working "
        "directory, or in a local model's batch.",
    )
    timeout: float = Field(300, gt=0, description="Seconds to wait for a hosted reply.")
    attempts: int = Field(
        10, gt=0, description="Tries a request gets against errors, and against unusable replies."
    )
    max_failed_share: float = Field(
        0.1, ge=0, le=1, description="Share of a step's requests that may go without a reply."
    )
    replay: bool = Field(
        False, description="Use cached replies only. Needs no key, network or model."
    )

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.batch and self.provider not in ADDRESSES:
            raise ValueError("`batch` needs the provider openai or anthropic")
        if not self.hosted:
            if self.base_url or self.api_key_env or self.effort or self.price:
                raise ValueError(
                    "`base_url`, `api_key_env`, `effort` and `price` need a hosted `provider`"
                )
            return self
        if not self.address:
            raise ValueError(f"the provider {self.provider} needs `base_url`")
        url = urlsplit(self.address)
        if url.scheme not in ("http", "https") or not url.hostname or url.username or url.query:
            raise ValueError("`base_url` must be an http(s) address without a password or a query")
        for service, address in ADDRESSES.items():
            own_host = f".{url.hostname.rstrip('.')}".endswith(f".{urlsplit(address).hostname}")
            if own_host and self.provider != service:  # it would be mispriced, or count as free
                raise ValueError(f"{url.hostname} needs the provider {service}")
        if self.provider in ADDRESSES:
            if not (self.official or self.api_key_env or url.hostname in LOOPBACK):
                raise ValueError(f"name in `api_key_env` the key that may go to {url.hostname}")
            others = {f"{name.upper()}_API_KEY" for name in ADDRESSES if name != self.provider}
            if self.api_key_env in others:
                raise ValueError(f"{self.api_key_env} is not a key for {self.provider}")
        return self

    @property
    def hosted(self) -> bool:
        return self.provider != "transformers"

    @property
    def module(self) -> str:
        return f"straynode.llm.providers.{self.provider.replace('-', '_')}"

    @property
    def address(self) -> str:
        return (self.base_url or ADDRESSES.get(self.provider, "")).rstrip("/")

    @property
    def official(self) -> bool:
        """Whether requests go to the paid service's own address."""
        return self.address == ADDRESSES.get(self.provider)

    @property
    def reasoning_allowance(self) -> int:
        if self.reasoning_tokens is not None:
            return self.reasoning_tokens
        reasons = self.effort != "none" and (self.effort or self.provider in ADDRESSES)
        return DEFAULT_REASONING_TOKENS if reasons else 0

    def identity(self) -> dict[str, Any]:
        """The settings that change replies."""
        tempered = self.provider == "openai" and not self.reasoning_allowance
        return {
            "provider": self.provider,
            "model": self.model if self.hosted else model_identity(self.model),
            "revision": self.revision,
            "effort": self.effort,
            "base_url": self.address or None,
        } | ({"temperature": "sent"} if tempered else {})

    def cost(self, tokens: Tokens) -> float | None:
        """Dollars for one call, or None if the price is unknown."""
        if self.price:
            return self.price.cost(tokens)
        return listed_cost(self.provider, self.model, tokens) if self.provider in ADDRESSES else 0.0

    def billable(self, calls: Sequence[Tokens]) -> dict[str, Any]:
        """What `prices.repriced` needs to price these calls later, at whatever `price` is then."""
        listed = [self.model_copy(update={"price": None}).cost(tokens) for tokens in calls]
        return {"listed_usd": total_cost(listed), "tokens": summed(calls)}

    def api_key(self) -> str | None:
        """The key for this address, if it takes one."""
        default = f"{self.provider.upper()}_API_KEY" if self.provider in ADDRESSES else None
        if not (variable := self.api_key_env or default):
            return None
        key = os.environ.get(variable, "").strip()
        if not key:
            raise InputError(f"{self.model} needs an API key: set the variable {variable}")
        if not (key.isascii() and key.isprintable()):  # an HTTP library would quote it in its error
            raise InputError(f"the variable {variable} holds characters that no API key has")
        redirection = f"{self.provider.upper()}_BASE_URL"
        elsewhere = os.environ.get(redirection, "").rstrip("/") not in ("", self.address)
        if self.official and elsewhere and not self.api_key_env:
            raise InputError(
                f"{redirection} is set, so {variable} may be another service's key: "
                "unset it, or give `base_url` and `api_key_env` in the config"
            )
        return key

    def check_ready(self) -> None:
        """Fail now, rather than at the first request, if a key or a price is missing."""
        if self.replay:
            return
        self.api_key()
        if self.cost(Tokens()) is None:
            raise InputError(
                f"the price of {self.model} is unknown: check the name, or give this LLM "
                "`price: {input: ..., output: ...}` in dollars a million tokens"
            )
