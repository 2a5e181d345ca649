"""Rewrites the key tables of configuration.md from the config's models."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from straynode.config import Config

PAGE = Path(__file__).with_name("configuration.md")
MARKER = "<!-- Written by docs/write_reference.py from here on. -->\n"


def page() -> str:
    """A table for each model, under the shortest path that leads to it."""
    sections, tables = list(_sections(Config, "")), {}
    for path, model in sections:
        paths = [other for other, its in sections if its is model]
        if path != min(paths, key=lambda other: other.count(".")):
            continue
        paths.remove(path)
        title = f"`{path}`" if path else "Top level"
        if title in tables:  # another kind of entry in the same map
            title += f", with `{next(iter(model.model_fields))}`"
        also = f"These are also the keys of {_listed(paths)}.\n\n" if paths else ""
        tables[title] = f"\n### {title}\n\n{also}{''.join(_rows(model))}"
    return PAGE.read_text().partition(MARKER)[0] + MARKER + "".join(tables.values())


def _sections(model: type[BaseModel], path: str) -> Iterator[tuple[str, type[BaseModel]]]:
    yield path, model
    for name, field in model.model_fields.items():
        key = name + ".NAME" * str(field.annotation).count("dict[")
        for section in _models_in(field.annotation):
            yield from _sections(section, f"{path}.{key}".lstrip("."))


def _rows(model: type[BaseModel]) -> Iterator[str]:
    yield "| Key | Default | Meaning |\n|---|---|---|\n"
    for name, field in model.model_fields.items():
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        options = f" One of {_listed(choices)}." if choices else ""
        yield f"| `{name}` | {_default(field)} | {field.description}{options} |\n"


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, BaseModel):  # only what differs from its table
        value = value.model_dump(exclude_defaults=True)
    if value in (None, [], {}):
        return ""
    return "`" + json.dumps(to_jsonable_python(value)).replace('"', "") + "`"


if __name__ == "__main__":
    PAGE.write_text(page())
