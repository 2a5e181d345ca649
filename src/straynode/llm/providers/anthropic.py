"""Anthropic's Messages and Message Batches APIs."""

from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import Any

import anthropic

from straynode.llm.assignment import CUT_OFF, REFUSED, Completion
from straynode.llm.batches import BatchProvider, wait_until
from straynode.llm.hosted import Json
from straynode.llm.prices import Tokens
from straynode.llm.request import Request
from straynode.llm.schemas import for_servers
from straynode.llm.spec import LLMSpec
from straynode.llm.transport import connect

PROBLEMS = {"end_turn": None, "max_tokens": CUT_OFF, "refusal": REFUSED}


class Provider(BatchProvider):
    sdk = anthropic

    def __init__(self, spec: LLMSpec) -> None:
        super().__init__(spec)
        self.client = connect(anthropic.Anthropic, spec)

    def body(self, request: Request, token_limit: int) -> Json:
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
        if self.spec.effort == "none":
            body["thinking"] = {"type": "disabled"}
        elif self.spec.effort:
            body["output_config"]["effort"] = self.spec.effort.replace("minimal", "low")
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

    def results(self, batch: str) -> Iterator[tuple[str, Json | str]]:
        for item in self.client.messages.batches.results(batch):
            result = item.result
            if result.type == "succeeded":
                yield item.custom_id, result.message.to_dict()
            elif result.type == "errored" and result.error.error.type == "invalid_request_error":
                yield item.custom_id, result.error.error.message
