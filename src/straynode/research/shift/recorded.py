"""Reads answers that were collected elsewhere, and finds the classes that their prose names."""

import re
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from straynode.errors import InputError
from straynode.llm.prices import Price, Tokens
from straynode.research.shift.answers import Answer

QUOTES = "'\"*\u2018\u201c"


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt
    completion_tokens: NonNegativeInt


class Line(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str
    response: str | None
    model: str | None = None
    confidence: float | None = Field(None, ge=0, le=100)
    usage: _Usage | None = None


def read_lines(path: Path) -> dict[str, Line]:
    """The file's answers by node id."""
    try:
        rows = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
    lines: dict[str, Line] = {}
    for number, row in enumerate(rows, start=1):
        if not row.strip():
            continue
        try:
            line = Line.model_validate_json(row)
        except ValidationError as error:
            problem = error.errors()[0]
            cause = ": ".join([*map(str, problem["loc"]), problem["msg"]])
            raise InputError(
                f"{path}, line {number}: expected a JSON object with `id` and `response` ({cause})"
            ) from None
        if lines.setdefault(line.id, line) is not line:
            raise InputError(f"{path}, line {number}: node {line.id!r} has an answer already")
    if not lines:
        raise InputError(f"{path} has no answers")
    return lines


class ClassFinder:
    """Finds classes by name or alias, whatever their case and whichever of `_- ` joins words."""

    def __init__(self, classes: list[str], aliases: Mapping[str, str]) -> None:
        if unknown := set(aliases.values()) - set(classes):
            raise InputError(f"an alias stands for {min(unknown)!r}, which is no class")
        names = {name: name for name in classes} | dict(aliases)
        # Longest first, so that "Type 1b" is not taken for "Type 1".
        spellings = sorted(filter(str.strip, names), key=len, reverse=True)
        self._classes = [classes.index(names[spelling]) for spelling in spellings]
        patterns = ["[-_ ]+".join(map(re.escape, re.split("[-_ ]+", name))) for name in spellings]
        self._pattern = re.compile(rf"(?<!\w)(?:({')|('.join(patterns)}))(?!\w)", re.IGNORECASE)

    def ranking(self, response: str) -> list[int]:
        """The classes on the first line that names any, in order; quoted or bold ones first."""
        for line in response.splitlines():
            if found := list(self._pattern.finditer(line)):
                found.sort(key=lambda match: f" {line}"[match.start()] not in QUOTES)
                return list(dict.fromkeys(self._classes[(m.lastindex or 0) - 1] for m in found))
        return []


def to_answer(line: Line, finder: ClassFinder, price: Price | None) -> Answer:
    tokens = line.usage and Tokens(line.usage.prompt_tokens, line.usage.completion_tokens)
    return Answer(
        ranking=finder.ranking(line.response or ""),
        text=line.response or "",
        confidence=1.0 if line.confidence is None else line.confidence / 100,
        input_tokens=tokens.input if tokens else None,
        output_tokens=tokens.output if tokens else None,
        cost_usd=price.cost(tokens) if price and tokens else None,
    )
