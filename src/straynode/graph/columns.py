"""Named columns of text, which every kind of input becomes before it is checked."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from straynode.errors import InputError

TEXT = pa.large_string()
NAMES_SHOWN = 12
CHARACTERS_SHOWN = 40
LARGEST_EXACT_FLOAT = 2**53


class CellError(Exception):
    """The position of a cell that cannot become text, and what it holds."""


class MissingColumnError(InputError):
    """`key` is the option that named the column, if one did."""

    def __init__(self, message: str, key: str | None = None) -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True)
class Wanted:
    """The columns to take from a table, and the most rows that it may have.

    A row that repeats the header, as joined files have, is skipped unless it could be real data.
    `keys` has the option that named each column.
    """

    required: tuple[str, ...]
    optional: tuple[str, ...]
    max_rows: int
    header_could_be_data: bool = False
    keys: Mapping[str, str] = field(default_factory=dict)

    def locate(self, source: str, header: Sequence[str]) -> dict[str, int]:
        """Where each wanted column stands in `header`, whatever its case and spaces."""
        folded = [fold(name) for name in header]
        found = {}
        for name in (*self.required, *self.optional):
            places = [place for place, other in enumerate(folded) if other == fold(name)]
            if len(places) > 1:
                raise InputError(f"{source} has {len(places)} columns named {name!r}: keep one")
            if places:
                found[name] = places[0]
            elif name in self.required:
                key = self.keys.get(name)
                other = f", or name another with `{key}`" if key else ""
                raise MissingColumnError(
                    f"{source} has no column {name!r}, only {show(header, NAMES_SHOWN)}: "
                    f"give the table a header with that name{other}",
                    key,
                )
        return found

    def check_size(self, source: str, rows: int) -> None:
        if rows > self.max_rows:
            raise InputError(f"{source} has {rows:,} rows, and the limit is {self.max_rows:,}")


@dataclass(frozen=True)
class Columns:
    """Trimmed cells with no nulls. `rows` holds each row's number as its author would count it."""

    source: str
    cells: dict[str, pa.Array]
    rows: np.ndarray

    def error(self, index: int, cause: str) -> InputError:
        return InputError(f"{self.source}, row {self.rows[index]}: {cause}")


def take_columns(
    source: str,
    header: Sequence[str],
    column_at: Callable[[int], Any],
    rows: np.ndarray,
    wanted: Wanted,
) -> Columns:
    """The wanted columns as text, without blank rows and repeats of the header."""
    wanted.check_size(source, len(rows))
    cells = {}
    filled, repeats = np.zeros(len(rows), bool), np.full(len(rows), not wanted.header_could_be_data)
    for name, place in wanted.locate(source, header).items():
        try:
            cells[name] = column = as_text(column_at(place))
        except CellError as error:
            index, cause = error.args
            raise InputError(f"{source}, row {rows[index]}: {name!r} holds {cause}") from None
        except (ValueError, pa.ArrowException) as error:
            raise InputError(f"{source}, column {name!r}: {one_line(error)}") from None
        filled |= np.asarray(pc.not_equal(column, ""))
        repeats &= np.asarray(pc.equal(column, header[place].strip()))
    keep = filled & ~repeats
    if keep.all():
        return Columns(source, cells, rows)
    return Columns(
        source, {name: column.filter(keep) for name, column in cells.items()}, rows[keep]
    )


def no_rows(source: str, wanted: Wanted) -> Columns:
    return Columns(source, dict.fromkeys(wanted.required, pa.array([], TEXT)), np.arange(0))


def as_text(values: Any) -> pa.Array:
    """An Arrow array or a list as text. The numbers 1 and 1.0 are both `1`; missing is empty."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if isinstance(values, pa.DictionaryArray):
        values = values.dictionary_decode()
    if isinstance(values, pa.Array) and pa.types.is_floating(values.type):
        values = values.cast(pa.float64())
        values = pc.if_else(pc.is_nan(values), None, values)
        if (pc.max(pc.abs(values)).as_py() or 0) < LARGEST_EXACT_FLOAT:
            with suppress(pa.ArrowInvalid):  # fractions are spelled one by one below
                values = values.cast(pa.int64())
    if isinstance(values, pa.Array) and (
        pa.types.is_floating(values.type)
        or pa.types.is_nested(values.type)
        or isinstance(values, pa.ExtensionArray)
    ):
        values = values.to_pylist()
    if isinstance(values, list):
        cells = [cell if type(cell) is str else _spell(cell, at) for at, cell in enumerate(values)]
        try:
            values = pa.array(cells, TEXT)
        except UnicodeEncodeError as error:
            raise CellError(cells.index(error.object), "half of a surrogate pair") from None
    return pc.utf8_trim_whitespace(values.cast(TEXT).fill_null(""))


def _spell(value: Any, index: int) -> str:
    if value is None or isinstance(value, bool | np.bool_):
        return "" if value is None else str(value).lower()
    if isinstance(value, list | tuple | dict | np.ndarray):
        raise CellError(index, f"{show([str(value)])}, which is not one text or number")
    if isinstance(value, float | np.floating):
        if abs(float(value)) >= LARGEST_EXACT_FLOAT:
            raise CellError(index, f"the float {value}, whose last digits are lost: store text")
        return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)
    return value.decode() if isinstance(value, bytes) else str(value)


def fold(name: str) -> str:
    """What two spellings of a column or class have in common."""
    visible = unicodedata.normalize("NFKC", name).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(visible.casefold().split()).rstrip(". ")


def show(values: Sequence[str], limit: int = 3) -> str:
    """A few values, quoted and cut short, for a message."""
    shown = [
        repr(value if len(value) <= CHARACTERS_SHOWN else f"{value[:CHARACTERS_SHOWN]}...")
        for value in values[:limit]
    ]
    return ", ".join(shown + ["..."] * (len(values) > limit))


def one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:200]
