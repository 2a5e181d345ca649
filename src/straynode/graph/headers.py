"""Finds a table's header among its first lines."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from straynode.errors import InputError
from straynode.graph.columns import Wanted, counted, fold, show

HEADER_WITHIN_LINES = 50
COMMENT = ("#", "%", "//")
EXCEL_HINT = "sep="
USUAL_ENDS, NUMBERED_COLUMNS = ["source", "target"], ["0", "1"]


@dataclass(frozen=True)
class Line:
    """One way to split a line, counted from 0. `is_data` if the names are ours, not the file's."""

    number: int
    names: list[str]
    separator: str = ""
    is_data: bool = False

    @property
    def first_row(self) -> int:
        return self.number + (not self.is_data)


def find_header(source: str, lines: Sequence[Line], wanted: Wanted) -> tuple[Line, list[str]]:
    """The first line with the most of the required columns, and notes on what lies above it."""
    required = set(map(fold, wanted.required))

    def fit(line: Line) -> tuple[int, bool, int]:
        found = len(required.intersection(map(fold, line.names)))
        return found, not found and len(line.names) > 1 and line.separator != " ", -line.number

    lines = sorted(lines, key=lambda line: line.number)
    best = max(lines, key=fit)
    notes: list[str] = []
    if wanted.fits(best.names):
        best, notes = _checked_for_ids(best, wanted)
    elif first := _first_of_no_header(source, lines, wanted):
        names = [*wanted.required, *[""] * (len(first.names) - len(wanted.required))]
        best = replace(first, names=names, is_data=True)
        notes.append(
            f"There is no header in {wanted.name}, so its first two columns were read from row "
            f"{best.number + 1} on."
        )
    places = wanted.locate(source, best.names)
    above = [line for line in lines if line.number < best.number]
    above = [
        line for line in above if line.separator == best.separator and "".join(line.names).strip()
    ]
    for line in above:
        if (
            len(line.names) == len(best.names) > 1
            and all(line.names[places[name][0]].strip() for name in wanted.required)
            and line.number == best.number - 1
            and not line.names[0].startswith((*COMMENT, EXCEL_HINT))
        ):
            raise InputError(
                f"{source}, row {best.number}: this looks like data, but the header comes after "
                "it; move the header to the top, or delete the row if it is a title"
            )
    if titles := [line for line in above if not line.names[0].startswith(EXCEL_HINT)]:
        notes.append(f"Skipped {counted(len(titles), 'line')} at the top of {wanted.name}.")
    return best, notes


def _checked_for_ids(header: Line, wanted: Wanted) -> tuple[Line, list[str]]:
    """Columns may have been named after the first edge of a list that has no header."""
    names = list(wanted.required)
    if wanted.are_ids is None or names == USUAL_ENDS or not wanted.are_ids(names).all():
        return header, []
    row = f"Row {header.number + 1} of {wanted.name} holds the ids {show(names)}"
    if names == NUMBERED_COLUMNS:
        return header, [f"{row}, but was taken for the header. If it is an edge, name no columns."]
    return replace(header, is_data=True), [f"{row}, so it was read as an edge, not as a header."]


def _first_of_no_header(source: str, lines: Sequence[Line], wanted: Wanted) -> Line | None:
    """Only known ids in both places tell a first row of data from a header with other names."""
    if wanted.are_ids is None:
        return None
    pairs = [line for line in lines if len(line.names) > 1]
    known = wanted.are_ids([name.strip() for line in pairs for name in line.names[:2]])
    sides = known.reshape(-1, 2)
    if not sides.all(axis=1).any():
        return None
    sure = pairs[int(sides.all(axis=1).argmax())]
    alike = [
        (line, found)
        for line, found in zip(pairs, sides, strict=True)
        if (line.separator, len(line.names)) == (sure.separator, len(sure.names))
        and all(line.names[:2])
        and (found[0] or not line.names[0].startswith(COMMENT))
    ]
    if _are_numbered([line.names for line, _ in alike], wanted.are_ids):
        raise InputError(
            f"{source} has no header, and its first column may hold row numbers or ids: add a "
            f"header that names the columns {show(wanted.required)}"
        )
    first, found = alike[0]
    shapes = [[re.sub(r"\d+", "0", name) for name in line.names[:2]] for line in (first, sure)]
    return first if found.any() or shapes[0] == shapes[1] else None


def _are_numbered(rows: list[list[str]], are_ids: Callable[[list[str]], np.ndarray]) -> bool:
    """Whether a data frame's index could stand before the two ends."""
    if len(rows[0]) < 3 or rows[0][0] not in ("0", "1"):
        return False
    third = [row[2] for row in rows]
    counts_up = all(row[0] == str(at) for at, row in enumerate(rows, int(rows[0][0])))
    return counts_up and len(set(third)) > 1 and bool(are_ids(third).all())
