"""Renders prompt files: a Jinja template with the shared part, a line `---`, then the rest."""

import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined, Template, TemplateError

from straynode.errors import InputError

# Stands for the `---` line while rendering. No value can imitate it.
DIVIDER = uuid.uuid4().hex
NO_DIVIDER = "it needs a line `---` after its shared part"
# The first character of <|im_end|>, </s>, [INST] and their like, which some servers obey.
CHAT_MARKER = re.compile(r"<(?=[|\uff5c]|/?\w+>)|\[(?=/?[A-Z_]{4,}\])")
# Bounds `shorten` on text that has few spaces, such as Chinese or an encoded attachment.
CHARACTERS_A_WORD = 12


def render(path: Path, /, **values: Any) -> tuple[str, str]:
    """The system part and the per-request part."""
    with _blaming(path):
        text = _compile(path.read_text(encoding="utf-8-sig")).render(values)
    system, divider, prompt = text.partition(DIVIDER)
    if not divider:
        raise InputError(f"prompt {path}: {NO_DIVIDER}")
    return system.strip(), prompt.strip()


def check_prompt(path: Path) -> None:
    """Raise what `render` would, as far as that can be known without the values."""
    with _blaming(path):
        _compile(path.read_text(encoding="utf-8-sig"))


def fence(text: object) -> str:
    """Quote text as a JSON string on one line, so that nothing in it can end the quotation."""
    return json.dumps(CHAT_MARKER.sub(r"\g<0> ", " ".join(str(text).split())), ensure_ascii=False)


def shorten(text: object, words: int) -> str:
    return " ".join(str(text).split(maxsplit=words)[:words])[: words * CHARACTERS_A_WORD]


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeDecodeError, TemplateError) as error:
        raise InputError(f"prompt {path}: {error}") from error


@lru_cache(maxsize=64)
def _compile(source: str) -> Template:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(fence=fence, shorten=shorten)
    source, dividers = re.subn(r"^---[ \t]*$", DIVIDER, source, count=1, flags=re.M)
    template = environment.from_string(source)
    if not dividers:
        raise TemplateError(NO_DIVIDER)
    return template
