"""A graph's ids and texts as one JSON file, from which single texts can be read."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from json.encoder import encode_basestring
from mmap import mmap
from pathlib import Path
from typing import Any, cast

import numpy as np

from straynode import files

BETWEEN, END = b", ", b"]}\n"


@dataclass(frozen=True, eq=False)
class StoredTexts(Sequence[str]):
    """Stands in for a list that is only read. Anything but a look-up reads all texts, once."""

    data: mmap
    starts: np.ndarray
    ids: list[str]
    changed: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice) or "_listed" in vars(self):
            return self._listed[at]
        if self.ids[node := range(len(self))[at]] in self.changed:
            return self.changed[self.ids[node]]
        return json.loads(self._between(node, node + 1))

    def __iter__(self) -> Iterator[str]:
        return iter(self._listed)

    def __add__(self, others: list[str]) -> list[str]:
        return self._listed + others

    def __eq__(self, others: object) -> bool:
        return others == self._listed

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._listed,)

    __hash__ = None  # type: ignore[assignment]

    @cached_property
    def _listed(self) -> list[str]:
        return amended(self.ids, json.loads(f"[{self._between(0, len(self))}]"), self.changed)

    def _between(self, first: int, end: int) -> str:
        return self.data[self.starts[first] : self.starts[end] - len(BETWEEN)].decode()


class StoredMapping(Mapping[str, str]):
    """A JSON object, which is parsed only once it is needed, even if its file has gone by then."""

    def __init__(self, path: Path) -> None:
        self._data = files.mapped(path)

    def __getitem__(self, key: str) -> str:
        return self._parsed[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parsed)

    def __len__(self) -> int:
        return len(self._parsed)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._parsed,)

    @cached_property
    def _parsed(self) -> dict[str, str]:
        return json.loads(self._data[:])


def read_mapping(path: Path) -> Mapping[str, str]:
    return files.read_json(path) if path.stat().st_size < files.MAPPED_FROM else StoredMapping(path)


def amended(ids: list[str], texts: list[str], changed: Mapping[str, str]) -> list[str]:
    """With other texts for some ids. Stored ones stay unread."""
    if isinstance(texts, StoredTexts):
        return cast(list[str], replace(texts, changed=changed))
    return list(map(changed.get, ids, texts)) if changed else texts


def write_nodes(path: Path, ids: list[str], texts: list[str]) -> np.ndarray:
    """Returns the byte at which each text starts, and at which one more would."""
    with files.atomic(path) as scratch, scratch.open("wb") as file:
        sizes = [file.write(f'{{"ids": {json.dumps(ids, ensure_ascii=False)}, "texts": ['.encode())]
        sizes += [file.write(encode_basestring(text).encode() + BETWEEN) for text in texts]
        file.seek(-len(BETWEEN) if len(texts) else 0, 1)
        file.write(END)
    return np.cumsum(sizes)


def read_nodes(path: Path, starts: np.ndarray | None = None) -> tuple[list[str], list[str]]:
    """The ids and the texts. With their `starts`, those of a large file are left in it."""
    if starts is None or path.stat().st_size < files.MAPPED_FROM:
        nodes = files.read_json(path)
        return nodes["ids"], nodes["texts"]
    data = files.mapped(path)
    ids = json.loads(data[: starts[0]] + END)["ids"]
    return ids, cast(list[str], StoredTexts(data, starts, ids))
