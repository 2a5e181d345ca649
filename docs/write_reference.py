"""Rewrites the key tables of configuration.md from the config's models."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from straynode.config import Config

PAGE = Path(__file__).with_name("configuration.md")
MARKER = "<!-- Written by docs/write_reference.py from here on. -->\n"


def page() -> str:
    introduction = PAGE.read_text().partition(MARKER)[0]
    return introduction + MARKER + "".join(_tables(Config, "", set()))


def _tables(model: type[BaseModel], path: str, shown: set[type]) -> Iterator[str]:
    shown.add(model)
    title = f"`{path}`" if path else "Top level"
    yield f"\n### {title}\n\n| Key | Default | Meaning |\n|---|---|---|\n"
    for name, field in model.model_fields.items():
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        options = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
        yield f"| `{name}` | {_default(field)} | {field.description}{options} |\n"
    for name, field in model.model_fields.items():
        key = name + (".NAME" if get_origin(field.annotation) is dict else "")
        for section in _models_in(field.annotation):
            if section not in shown:
                yield from _tables(section, f"{path}.{key}".lstrip("."), shown)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if value in (None, [], {}) or any(_models_in(field.annotation)):
        return ""
    return "`" + json.dumps(to_jsonable_python(value)).replace('"', "") + "`"


if __name__ == "__main__":
    PAGE.write_text(page())
