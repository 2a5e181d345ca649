"""Pieces of the JSON Schemas that replies are held to."""

from typing import Any

Schema = dict[str, Any]

STRENGTH: Schema = {"type": "integer", "enum": [1, 2, 3, 4, 5]}


def record(**fields: Schema) -> Schema:
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def fixed_list(item: Schema, length: int) -> Schema:
    return {"type": "array", "items": item, "minItems": length, "maxItems": length}
