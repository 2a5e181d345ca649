"""Named columns of text, which every kind of input becomes before it is checked."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Literal, Self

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
    `keys` has the option that named each column, and `name` is what notes call the table.
    Columns of one name must agree, unless `several` says to join them, to take the first that is
    filled, or to make a row of each. A `dispensable` column is left out if it cannot be read.
    With `are_ids`, the header may be missing if the first two columns hold ids.
    """

    required: tuple[str, ...]
    optional: tuple[str, ...]
    max_rows: int
    header_could_be_data: bool = False
    keys: Mapping[str, str] = field(default_factory=dict)
    name: str = "the table"
    several: Mapping[str, Literal["join", "first", "each"]] = field(default_factory=dict)
    dispensable: tuple[str, ...] = ()
    are_ids: Callable[[list[str]], np.ndarray] | None = None

    def fits(self, header: Sequence[str]) -> bool:
        return set(map(fold, self.required)) <= set(map(fold, header))

    def locate(self, source: str, header: Sequence[str]) -> dict[str, list[int]]:
        """Where each wanted column stands in `header`, whatever its case and spaces."""
        folded = [fold(name) for name in header]
        found = {}
        for name in (*self.required, *self.optional):
            if places := [place for place, other in enumerate(folded) if other == fold(name)]:
                # `Label` beside `label` is another column, not a repeat.
                found[name] = [at for at in places if header[at].strip() == name] or places
            elif name in self.required:
                key = self.keys.get(name)
                other = f", or name another with `{key}`" if key else ""
                raise MissingColumnError(
                    f"{source} has no column {name!r}, only {show(header, NAMES_SHOWN)}: "
                    f"add a header with that name{other}",
                    key,
                )
        return found

    def check_size(self, source: str, rows: int) -> None:
        if rows > self.max_rows:
            raise InputError(f"{source} has {rows:,} rows, and the limit is {self.max_rows:,}")


@dataclass(frozen=True)
class Columns:
    """Trimmed cells with no nulls. `rows` holds each row's number as its author would count it.

    `notes` are sentences for the user, on what was assumed or left out in reading.
    """

    source: str
    cells: dict[str, pa.Array]
    rows: np.ndarray
    notes: tuple[str, ...] = ()

    def error(self, index: int, cause: str) -> InputError:
        return InputError(f"{self.source}, row {self.rows[index]}: {cause}")

    def noting(self, notes: Sequence[str]) -> Self:
        return replace(self, notes=(*notes, *self.notes))

    def without(self, skipped: np.ndarray, which: str) -> Self:
        """Leaves rows out, and counts them in a note that `which` completes."""
        if not skipped.any():
            return self
        rows = list(dict.fromkeys(self.rows[skipped].tolist()))
        where = f"row {rows[0]}" if len(rows) == 1 else f"from row {rows[0]} on"
        return replace(
            self,
            cells={name: column.filter(~skipped) for name, column in self.cells.items()},
            rows=self.rows[~skipped],
            notes=(*self.notes, f"Skipped {counted(len(rows), 'row')} of {which} ({where})."),
        )


def take_columns(
    source: str,
    header: Sequence[str],
    column_at: Callable[[int], Any],
    rows: np.ndarray,
    wanted: Wanted,
) -> Columns:
    """The wanted columns as text, without blank rows and repeats of the header."""
    wanted.check_size(source, len(rows))
    table = Columns(source, {}, rows)
    further: dict[str, list[pa.Array]] = {}
    repeats = np.full(len(rows), not wanted.header_could_be_data)
    for name, places in wanted.locate(source, header).items():
        try:
            parts = [_text_of(table, name, column_at, place) for place in places]
            column, notes = _as_one(table, name, parts, wanted)
        except InputError as error:
            if name not in wanted.dispensable:
                raise
            cause = str(error).removeprefix(f"{source}, ")
            table = table.noting([f"The column {name!r} was ignored ({cause})."])
            continue
        table = replace(table, cells=table.cells | {name: column}, notes=(*table.notes, *notes))
        if wanted.several.get(name) == "each":
            further[name] = parts[1:]
        if repeats.any():
            repeats &= is_name(parts[0], header[places[0]])
    for name, parts in further.items():
        table = _with_a_row_for_each(table, name, parts)
    if repeats.any():
        table = table.without(repeats, f"{wanted.name} for repeating the header")
    blank = ~reduce(np.logical_or, map(is_filled, table.cells.values()))
    names = show(list(table.cells), NAMES_SHOWN)
    return table.without(blank, f"{wanted.name} with nothing under {names}")


def is_filled(column: pa.Array) -> np.ndarray:
    return np.asarray(pc.not_equal(column, ""))


def is_name(column: pa.Array, name: str) -> np.ndarray:
    """Which cells repeat the column's name, as the header of a further page does."""
    bare = pc.utf8_lower(pc.utf8_trim(column, '\ufeff"'))
    return np.asarray(pc.equal(bare, name.strip().lower()))


def joined(parts: Sequence[pa.Array]) -> pa.Array:
    """Each row's filled cells, with a space between them."""

    def join(left: pa.Array, right: pa.Array) -> pa.Array:
        return pc.utf8_trim(pc.binary_join_element_wise(left, right, pa.scalar(" ", TEXT)), " ")

    return reduce(join, parts)


def _text_of(table: Columns, name: str, column_at: Callable[[int], Any], place: int) -> pa.Array:
    try:
        return as_text(column_at(place))
    except CellError as error:
        index, cause = error.args
        raise table.error(index, f"{name!r} holds {cause}") from None
    except MemoryError:
        raise
    except (ValueError, pa.ArrowException) as error:
        raise InputError(f"{table.source}, column {name!r}: {one_line(error)}") from None


def _as_one(
    table: Columns, name: str, parts: list[pa.Array], wanted: Wanted
) -> tuple[pa.Array, list[str]]:
    """One column from all those of a name, as Jira writes a field with several values."""
    way = wanted.several.get(name)
    if way == "each" or all(part.equals(parts[0]) for part in parts[1:]):
        return parts[0], []
    if way == "join":
        return joined(parts), [f"The {len(parts)} columns named {name!r} were joined."]
    first = reduce(lambda left, right: pc.if_else(is_filled(left), left, right), parts)
    others = [is_filled(part) & np.asarray(pc.not_equal(part, first)) for part in parts]
    if not len(clashes := np.flatnonzero(np.any(others, axis=0))):
        return first, []
    if way is None:
        raise table.error(clashes[0], f"the {len(parts)} columns named {name!r} differ: keep one")
    return first, [
        f"The columns named {name!r} differ in {counted(len(clashes), 'row')}, such as row "
        f"{table.rows[clashes[0]]}, and the first value was used."
    ]


def _with_a_row_for_each(table: Columns, name: str, parts: list[pa.Array]) -> Columns:
    if not parts:
        return table
    filled = [np.flatnonzero(is_filled(part)) for part in parts]
    taken = np.concatenate([np.arange(len(table.rows)), *filled])
    cells = {other: column.take(taken) for other, column in table.cells.items()}
    values = [part.take(at) for part, at in zip(parts, filled, strict=True)]
    cells[name] = pa.concat_arrays([table.cells[name], *values])
    return replace(table, cells=cells, rows=table.rows[taken])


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:200]
