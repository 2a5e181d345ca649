"""Builds a reply's JSON Schema, describes it to a model, and checks replies against it."""

import json
from functools import lru_cache
from typing import Any

from jsonschema import Draft202012Validator

Schema = dict[str, Any]


def record(**fields: Schema) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def fixed_list(item: Schema, length: int) -> Schema:
    return {"type": "array", "items": item, "minItems": length, "maxItems": length}


def describe(schema: Schema) -> str:
    """The reply's shape in few tokens, such as `{"name": string, "links": [3 x 1|2|3]}`."""
    if "enum" in schema:
        shape = "|".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    elif schema["type"] == "object":
        fields = (f'"{name}": {describe(field)}' for name, field in schema["properties"].items())
        shape = "{" + ", ".join(fields) + "}"
    elif schema["type"] == "array":
        least, most = schema.get("minItems", 0), schema.get("maxItems")
        item = describe(schema["items"])
        count = most if least == most else f"{least} to {most}"
        shape = f"[{item}, ...]" if most is None else f"[{count} x {item}]"
    else:
        shape = schema["type"]
    return f"{shape} ({schema['description']})" if "description" in schema else shape


def for_servers(schema: Schema, enforced: tuple[str, ...]) -> Schema:
    """Close every object, and turn the bounds that a server does not enforce into descriptions."""
    reduced = dict(schema)
    if "properties" in schema:
        fields = {
            name: for_servers(field, enforced) for name, field in schema["properties"].items()
        }
        reduced |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    if "items" in schema:
        reduced["items"] = for_servers(schema["items"], enforced)
    bounds = ("minLength", "maxLength", "pattern", "minItems", "maxItems", "uniqueItems")
    moved = [f"{name}: {reduced.pop(name)}" for name in bounds if name in schema.keys() - enforced]
    if moved:
        reduced["description"] = f"{schema.get('description', '')} ({', '.join(moved)})".strip()
    return reduced


def parse_reply(text: str, schema: Schema) -> dict[str, Any]:
    """The reply as an object that meets `schema`, or a ValueError that says why it is none."""
    try:
        reply = _normalise(json.loads(text, strict=False), schema)
        json.dumps(reply, ensure_ascii=False).encode()  # half a surrogate pair cannot be stored
    except ValueError:
        raise ValueError("the reply is not valid JSON") from None
    for error in _validator(json.dumps(schema)).iter_errors(reply):
        raise ValueError(f"the reply breaks `{error.validator}` at {error.json_path}")
    return reply


@lru_cache(maxsize=256)
def _validator(schema: str) -> Draft202012Validator:
    return Draft202012Validator(json.loads(schema))


def _normalise(value: Any, schema: Schema) -> Any:
    """Undo what is not worth paying for again: an enum's case, and a string that runs long."""
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        return {name: _normalise(item, fields.get(name, {})) for name, item in value.items()}
    if isinstance(value, list):
        return [_normalise(item, schema.get("items", {})) for item in value]
    if isinstance(value, float) and schema.get("type") == "integer" and value.is_integer():
        return int(value)
    if not isinstance(value, str):
        return value
    if "enum" in schema:
        alike = [option for option in schema["enum"] if str(option).casefold() == value.casefold()]
        return alike[0] if len(alike) == 1 else value
    if len(value) <= (limit := schema.get("maxLength", len(value))):
        return value
    whole_words = value[: limit + 1].rpartition(" ")[0]
    return whole_words if len(whole_words) >= schema.get("minLength", 1) else value[:limit]
