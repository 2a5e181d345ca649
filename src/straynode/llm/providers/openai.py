"""OpenAI's Responses and Batch APIs."""

import json
from collections.abc import Iterator
from itertools import takewhile

import openai

from straynode.fingerprint import fingerprint
from straynode.llm.assignment import CUT_OFF, REFUSED, Completion
from straynode.llm.batches import BatchFailed, BatchProvider
from straynode.llm.failures import Failure
from straynode.llm.hosted import Json
from straynode.llm.prices import Tokens
from straynode.llm.request import Request
from straynode.llm.schemas import for_servers
from straynode.llm.spec import LLMSpec
from straynode.llm.thinking import Level
from straynode.llm.transport import connect


class Provider(BatchProvider):
    sdk = openai
    least_efforts = ("minimal", "low", None)

    def __init__(self, spec: LLMSpec) -> None:
        super().__init__(spec)
        self.client = connect(openai.OpenAI, spec)

    def body(self, request: Request, token_limit: int, level: Level) -> Json:
        schema = for_servers(request.schema, enforced=("minItems", "maxItems"))
        body: Json = {
            "model": self.spec.model,
            "instructions": request.system,
            "input": request.prompt,
            "text": {
                "format": {"type": "json_schema", "name": "reply", "schema": schema, "strict": True}
            },
            "max_output_tokens": max(token_limit, 16),  # the least that the API takes
            "prompt_cache_key": fingerprint(request.system),
            "store": False,
        }
        if level.effort:
            body["reasoning"] = {"effort": level.effort}
        # A model that reasons rejects a temperature.
        if not level.allowance and level.effort in (None, "none"):
            body["temperature"] = request.temperature
        return body

    def send(self, body: Json) -> Json:
        return self.client.responses.with_raw_response.create(**body).http_response.json()

    def read(self, response: Json) -> Completion:
        usage = response.get("usage") or {}
        details = usage.get("input_tokens_details") or {}
        tokens = Tokens(
            usage.get("input_tokens", 0),
            usage.get("output_tokens", 0),
            details.get("cached_tokens") or 0,
            details.get("cache_write_tokens") or 0,
        )
        if response["status"] != "completed":
            reason = (response.get("incomplete_details") or {}).get("reason", response["status"])
            problems = {"max_output_tokens": CUT_OFF, "content_filter": REFUSED}
            return Completion("", tokens, problems.get(str(reason), f"the model stopped: {reason}"))
        parts = [
            part
            for item in response["output"]
            if item["type"] == "message" and item.get("phase") in (None, "final_answer")
            for part in item["content"]
        ]
        if any(part["type"] == "refusal" for part in parts):
            return Completion("", tokens, REFUSED)
        return Completion("".join(part["text"] for part in parts), tokens)

    def submit(self, bodies: dict[str, Json], tag: str) -> str:
        lines = "".join(
            json.dumps({"custom_id": name, "method": "POST", "url": "/v1/responses", "body": body})
            + "\n"
            for name, body in bodies.items()
        )
        file = self.client.files.create(file=(f"{tag}.jsonl", lines.encode()), purpose="batch")
        return self.client.batches.create(
            input_file_id=file.id,
            endpoint="/v1/responses",
            completion_window="24h",
            metadata={"straynode": tag},
        ).id

    def find(self, tag: str, size: int, since: float) -> str | None:
        recent = takewhile(lambda batch: batch.created_at >= since, self.client.batches.list())
        return next((batch.id for batch in recent if batch.metadata == {"straynode": tag}), None)

    def has_ended(self, batch: str) -> bool:
        status = self.client.batches.retrieve(batch).status
        return status in ("completed", "failed", "expired", "cancelled")

    def was_cancelled(self, batch: str) -> bool:
        return self.client.batches.retrieve(batch).status == "cancelled"

    def results(self, batch: str) -> Iterator[tuple[str, Json | Failure]]:
        ended = self.client.batches.retrieve(batch)
        if ended.status == "failed":
            errors = (ended.errors and ended.errors.data) or []
            reason = errors[0].to_dict() if errors else "no reason was given"
            raise BatchFailed(Failure.read(400, reason))
        for file in filter(None, (ended.output_file_id, ended.error_file_id)):
            for item in map(json.loads, self.client.files.content(file).content.splitlines()):
                response = item.get("response") or {}
                if response.get("status_code") == 200:
                    yield item["custom_id"], response["body"]
                elif status := response.get("status_code"):
                    yield item["custom_id"], Failure.read(status, response.get("body"))
