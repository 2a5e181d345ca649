"""Guesses a request's tokens without a tokenizer."""

import json
import math
import re

from straynode.llm.request import Request
from straynode.llm.schemas import Schema

# Roughly what tokenizers make one token of: a short word, a digit, a run of marks, a line break.
PIECE = re.compile(r"[A-Za-z]{1,9}|[!-/:-@\[-`{-~]{1,3}|[^ ]")
CHAT_TEMPLATE_TOKENS = 14
CHARACTERS_A_TOKEN = 5
# Where a string is taken to end, between its least and its greatest length.
FILL = 0.7


def count_tokens(text: str) -> int:
    return len(PIECE.findall(text))


def input_tokens(request: Request, *, with_schema: bool) -> int:
    schema = json.dumps(request.schema) if with_schema else ""
    return CHAT_TEMPLATE_TOKENS + count_tokens(f"{request.system} {request.prompt} {schema}")


def output_tokens(request: Request) -> int:
    expected = _value_tokens(request.schema)
    return round(min(expected, request.max_tokens * (FILL if math.isinf(expected) else 1)))


def _value_tokens(schema: Schema) -> float:
    if "enum" in schema:
        options = [count_tokens(json.dumps(option)) for option in schema["enum"]]
        return sum(options) / len(options)
    if schema["type"] == "object":
        fields = schema["properties"].items()
        return 1 + sum(count_tokens(name) + 2 + _value_tokens(field) for name, field in fields)
    if schema["type"] == "array":
        count = (schema.get("minItems", 0) + schema.get("maxItems", math.inf)) / 2
        return 1 + count * (1 + _value_tokens(schema["items"])) if count else 1
    if schema["type"] == "string":
        least, most = schema.get("minLength", 0), schema.get("maxLength", math.inf)
        return 1 + (least + FILL * (most - least)) / CHARACTERS_A_TOKEN
    return 2
