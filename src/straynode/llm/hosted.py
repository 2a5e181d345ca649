"""What the hosted providers share: asking one request at a time, in many threads."""

import json
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from straynode.errors import StraynodeError
from straynode.llm.assignment import Assignment, Completion
from straynode.llm.estimates import count_tokens, input_tokens
from straynode.llm.prices import Tokens
from straynode.llm.request import Request
from straynode.llm.spec import LLMSpec
from straynode.llm.transport import Rejected, Transport

Json = dict[str, Any]

# What a service may add to a prompt: its chat template, and instructions for the schema.
HIDDEN_PROMPT_TOKENS = 600


class HostedProvider(ABC):
    sdk: Any

    def __init__(self, spec: LLMSpec) -> None:
        self.spec = spec

    @abstractmethod
    def body(self, request: Request, token_limit: int) -> Json:
        """The call's parameters."""

    @abstractmethod
    def send(self, body: Json) -> Json:
        """Make the call."""

    @abstractmethod
    def read(self, response: Json) -> Completion:
        """Find the text, the tokens and the reason for stopping."""

    def answer(self, work: Assignment) -> None:
        transport = Transport(self.spec, self.sdk, work.ledger)
        with work.ledger.spending():
            transport.each(lambda key: self._ask(work, transport, key), list(work.requests))

    def prepare(self, work: Assignment, key: str) -> tuple[Json, Tokens]:
        """A call's parameters and the most it can be billed for: no token is under a byte."""
        limit = work.token_limit(key, self.spec.reasoning_allowance)
        body = self.body(work.requests[key], limit)
        prompt = len(json.dumps(body, ensure_ascii=False).encode()) + HIDDEN_PROMPT_TOKENS
        return body, Tokens(prompt, limit, cache_write=prompt, batch=self.spec.batch)

    def _ask(self, work: Assignment, transport: Transport, key: str) -> None:
        def send() -> tuple[None, Tokens]:
            start = time.monotonic()
            response = self.send(body)
            try:
                completion = self.read(response)
            except (LookupError, TypeError, AttributeError):
                raise StraynodeError(
                    f"{self.spec.address} does not answer as {self.spec.provider} would: "
                    f"{transport.quote(response)}"
                ) from None
            if not (billed := completion.tokens).input:  # no usage was reported
                prompt = input_tokens(work.requests[key], with_schema=False)
                completion = replace(
                    completion, tokens=Tokens(prompt, count_tokens(completion.text))
                )
            work.hand_in(key, completion, time.monotonic() - start)
            return None, billed

        with work.cache.claim(key):
            while work.is_open(key):
                body, worst_case = self.prepare(work, key)
                try:
                    transport.pay_for(send, worst_case)
                except Rejected as error:
                    work.reject(key, str(error), final=True)
        work.check_failures()
