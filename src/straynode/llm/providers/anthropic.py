"""Anthropic's Messages and Message Batches APIs."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import Any

import anthropic

from straynode.llm.assignment import CUT_OFF, REFUSED, Completion
from straynode.llm.batches import BatchProvider, wait_until
from straynode.llm.failures import Failure
from straynode.llm.hosted import Json
from straynode.llm.prices import Tokens
from straynode.llm.request import Request
from straynode.llm.schemas import for_servers
from straynode.llm.spec import LLMSpec
from straynode.llm.thinking import Level
from straynode.llm.transport import connect

PROBLEMS = {"end_turn": None, "max_tokens": CUT_OFF, "refusal": REFUSED}
THINKING_OFF = {"none": "disabled", "between_tools": "between_tools"}
# A batch's errors come without the status that they would have on their own. The rest are passing.
STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
}


class Provider(BatchProvider):
    sdk = anthropic
    # Sonnet 5.5 turns thinking off with `between_tools`, and Opus 5.5 cannot turn it off.
    least_efforts = ("between_tools", "low")

    def __init__(self, spec: LLMSpec) -> None:
        super().__init__(spec)
        self.client = connect(anthropic.Anthropic, spec)

    def body(self, request: Request, token_limit: int, level: Level) -> Json:
        """The API has no temperature."""
        schema = for_servers(request.schema, enforced=())
        body: Json = {
            "model": self.spec.model,
            "messages": [{"role": "user", "content": request.prompt}],
            "max_tokens": token_limit,
            "output_config": {"format": {"type": "json_schema", "schema": schema}},
        }
        if request.system:
            shared = {"type": "text", "text": request.system}
            body["system"] = [shared | {"cache_control": {"type": "ephemeral"}}]
        if level.effort in THINKING_OFF:
            body["thinking"] = {"type": THINKING_OFF[level.effort]}
        elif level.effort:
            body["output_config"]["effort"] = level.effort.replace("minimal", "low")
        return body

    def send(self, body: Json) -> Json:
        return self.client.messages.with_raw_response.create(**body).http_response.json()

    def read(self, response: Json) -> Completion:
        usage, reason = response["usage"], response["stop_reason"]
        read = usage.get("cache_read_input_tokens") or 0
        written = usage.get("cache_creation_input_tokens") or 0
        return Completion(
            "".join(block["text"] for block in response["content"] if block["type"] == "text"),
            Tokens(usage["input_tokens"] + read + written, usage["output_tokens"], read, written),
            PROBLEMS.get(reason, f"the model stopped: {reason}"),
        )

    def submit(self, bodies: dict[str, Json], tag: str) -> str:
        requests: Any = [{"custom_id": name, "params": body} for name, body in bodies.items()]
        return self.client.messages.batches.create(requests=requests).id

    def find(self, tag: str, size: int, since: float) -> str | None:
        """Batches carry no tag here, so look-alikes are told apart by their results' ids."""
        batches = self.client.messages.batches
        for batch in takewhile(lambda batch: batch.created_at.timestamp() >= since, batches.list()):
            if sum(batch.request_counts.model_dump().values()) == size:
                wait_until(partial(self.has_ended, batch.id))
                if any(item.custom_id.startswith(tag) for item in batches.results(batch.id)):
                    return batch.id
        return None

    def has_ended(self, batch: str) -> bool:
        return self.client.messages.batches.retrieve(batch).processing_status == "ended"

    def was_cancelled(self, batch: str) -> bool:
        return self.client.messages.batches.retrieve(batch).cancel_initiated_at is not None

    def results(self, batch: str) -> Iterator[tuple[str, Json | Failure]]:
        for item in self.client.messages.batches.results(batch):
            result = item.result
            if result.type == "succeeded":
                yield item.custom_id, result.message.to_dict()
            elif result.type == "errored":
                error = result.error.error
                yield item.custom_id, Failure.read(STATUSES.get(error.type, 500), error.to_dict())
