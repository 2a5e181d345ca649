"""Finds a table's header among its first lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from straynode.errors import InputError
from straynode.graph.columns import Wanted, counted, fold

HEADER_WITHIN_LINES = 50
COMMENT = ("#", "%", "//")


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

    def fit(line: Line) -> tuple[int, bool]:
        found = len(required.intersection(map(fold, line.names)))
        return found, not found and len(line.names) > 1

    best, notes = max(lines, key=fit), []
    if not wanted.fits(best.names) and (first := _first_of_no_header(lines, wanted)):
        names = [*wanted.required, *[""] * (len(first.names) - len(wanted.required))]
        best = replace(first, names=names, is_data=True)
        notes.append(f"There is no header in {wanted.name}, so its first two columns were read.")
    places = wanted.locate(source, best.names)
    above = [line for line in lines if line.number < best.number]
    above = [line for line in above if line.separator == best.separator and any(line.names)]
    for line in above:
        if (
            len(line.names) == len(best.names) > 1
            and all(line.names[places[name][0]].strip() for name in wanted.required)
            and line.number == best.number - 1
            and not line.names[0].startswith(COMMENT)
        ):
            raise InputError(
                f"{source}, row {best.number}: this looks like data, but the header comes after "
                "it; move the header to the top, or delete the row if it is a title"
            )
    if titles := [line for line in above if not re.match("sep=", line.names[0])]:
        notes.append(f"Skipped {counted(len(titles), 'line')} at the top of {wanted.name}.")
    return best, notes


def _first_of_no_header(lines: Sequence[Line], wanted: Wanted) -> Line | None:
    """Only known ids in both places tell a first row of data from a header with other names."""
    if wanted.are_ids is None:
        return None
    pairs = [line for line in lines if len(line.names) > 1]
    known = wanted.are_ids([name.strip() for line in pairs for name in line.names[:2]])
    sides = known.reshape(-1, 2)
    if not sides.all(axis=1).any():
        return None
    sure = pairs[int(sides.all(axis=1).argmax())]
    for line, found in zip(pairs, sides, strict=True):
        alike = (line.separator, len(line.names)) == (sure.separator, len(sure.names))
        if alike and all(line.names[:2]) and not line.names[0].startswith(COMMENT):
            digits = all(re.search(r"\d", name) for name in line.names[:2])
            shapes = [[re.sub(r"\d+", "0", name) for name in at.names[:2]] for at in (line, sure)]
            return line if found.any() or (digits and shapes[0] == shapes[1]) else None
    return None
