"""What the hosted providers share: asking one request at a time, in many threads."""

import json
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from straynode.errors import StraynodeError
from straynode.llm.assignment import CUT_OFF, Assignment, Completion
from straynode.llm.estimates import count_tokens, input_tokens
from straynode.llm.failures import Rejected, ServerError
from straynode.llm.prices import Tokens
from straynode.llm.request import Request
from straynode.llm.spec import LLMSpec
from straynode.llm.thinking import Level, Thinking
from straynode.llm.transport import Transport

Json = dict[str, Any]

# What a service may add to a prompt: its chat template, and instructions for the schema.
HIDDEN_PROMPT_TOKENS = 600


class HostedProvider(ABC):
    sdk: Any
    # What `effort: none` becomes, in turn, for a model that refuses it. None sends no effort.
    least_efforts: tuple[str | None, ...] = ()

    def __init__(self, spec: LLMSpec) -> None:
        self.spec = spec
        self.thinking = Thinking(spec, self.least_efforts)

    @abstractmethod
    def body(self, request: Request, token_limit: int, level: Level) -> Json:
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

    def prepare(self, work: Assignment, key: str, level: Level) -> tuple[Json, Tokens]:
        """A call's parameters and the most it can be billed for: no token is under a byte."""
        limit = work.token_limit(key, level.allowance)
        body = self.body(work.requests[key], limit, level)
        prompt = len(json.dumps(body, ensure_ascii=False).encode()) + HIDDEN_PROMPT_TOKENS
        return body, Tokens(prompt, limit, cache_write=prompt, batch=self.spec.batch)

    def take_error(
        self, work: Assignment, transport: Transport, key: str, level: Level, error: ServerError
    ) -> None:
        """Try another effort next, or leave the request out. Any other error stops the step."""
        if error.failure.is_about_thinking and self.thinking.may_be_refused(level.effort):
            if not self.thinking.replace_refused(level.effort):
                raise StraynodeError(
                    f"{self.spec.model} does not take `effort: {self.spec.effort}`: change it or "
                    f"leave it out ({transport.quote(error.failure.message)})"
                ) from None
        elif isinstance(error, Rejected):
            work.reject(key, str(error), final=True)
        else:
            raise error

    def take_reply(
        self, work: Assignment, key: str, level: Level, completion: Completion, seconds: float
    ) -> None:
        """A reply that was cut off for want of room to think does not count as a try."""
        self.thinking.note_answer(level.effort, thought=completion.thought)
        if completion.problem != CUT_OFF or level.allowance >= self.thinking.level.allowance:
            work.hand_in(key, completion, seconds)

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
            self.take_reply(work, key, level, completion, time.monotonic() - start)
            return None, billed

        with work.cache.claim(key):
            while work.is_open(key):
                level = self.thinking.level
                body, worst_case = self.prepare(work, key, level)
                try:
                    transport.pay_for(send, worst_case)
                except ServerError as error:
                    self.take_error(work, transport, key, level, error)
        work.check_failures()
