"""Excel workbooks: the first sheet that has the wanted columns."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import numpy as np

from straynode.errors import InputError
from straynode.graph.columns import Columns, Wanted, counted, no_rows, one_line, show, take_columns
from straynode.graph.headers import HEADER_WITHIN_LINES, Line, find_header
from straynode.graph.limits import check_memory

ESCAPED = re.compile("_x(00[01][0-9A-F])_")
NO_VALUE = None, "n"  # a formula that gives empty text has another type
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, SyntaxError, TypeError, ValueError)


def read_workbook(source: str, file: IO[bytes], wanted: Wanted) -> Columns:
    from openpyxl import load_workbook

    try:
        check_memory(source, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        with warnings.catch_warnings(action="ignore"):  # of styles and the like, which we skip
            load = partial(load_workbook, file, read_only=True, keep_links=False)
            sheets = sorted(load().worksheets, key=lambda sheet: sheet.sheet_state != "visible")
            return _read_sheets(source, sheets, lambda title: load(data_only=True)[title], wanted)
    except DAMAGE as error:
        raise InputError(
            f"{source} cannot be read as an .xlsx workbook without a password: {one_line(error)}"
        ) from None


def _read_sheets(
    source: str, sheets: Sequence[Any], calculated: Callable[[str], Any], wanted: Wanted
) -> Columns:
    """openpyxl gives a sheet's formulas, or when it is opened as `calculated` their values."""
    tops = {sheet: _top(sheet) for sheet in sheets}
    filled = [sheet for sheet in sheets if any(any(line.names) for line in tops[sheet])]
    if not filled:
        return no_rows(source, wanted)
    fitting = [sheet for sheet in filled if any(wanted.fits(line.names) for line in tops[sheet])]
    sheet = (fitting or filled)[0]
    header, notes = find_header(source, tops[sheet], wanted)
    if len(fitting) > 1:
        others = show([other.title for other in fitting[1:]])
        notes.append(f"Of {wanted.name}, the sheet {sheet.title!r} was read, and not {others}.")
    places = list(chain.from_iterable(wanted.locate(source, header.names).values()))
    columns: dict[int, list[Any]] = {place: [] for place in places}
    last, formulas = 0, set()
    for index, row in enumerate(_rows(sheet, header.first_row)):
        for place, column in columns.items():
            column.append(_value(row[place]) if place < len(row) else None)
            if place < len(row) and row[place].data_type == "f":
                formulas.add((index, place))
        if any(cell.value is not None for cell in row):  # formats alone can fill a sheet
            last = index + 1
    for index, row in enumerate(
        _rows(calculated(sheet.title), header.first_row) if formulas else ()
    ):
        for place, column in columns.items():
            if (index, place) in formulas and (row[place].value, row[place].data_type) != NO_VALUE:
                column[index] = _value(row[place])
                formulas.remove((index, place))
    if formulas:
        notes.append(
            f"Read {counted(len(formulas), 'formula')} in {wanted.name} as text, for want of a "
            f"saved value (first in row {header.first_row + min(formulas)[0] + 1})."
        )
    rows = np.arange(last) + header.first_row + 1
    table = take_columns(source, header.names, lambda at: columns[at][:last], rows, wanted)
    return table.noting(notes)


def _top(sheet: Any) -> list[Line]:
    return [
        Line(number, ["" if cell.value is None else str(_value(cell)) for cell in row])
        for number, row in enumerate(islice(_rows(sheet, 0), HEADER_WITHIN_LINES))
    ]


def _rows(sheet: Any, first: int) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs state a size that would cut rows off
    return islice(sheet.iter_rows(), first, None)


def _value(cell: Any) -> Any:
    """Excel escapes control characters, which openpyxl leaves as they are."""
    if not isinstance(value := cell.value, str):
        return getattr(value, "text", value)  # of an array formula
    return re.sub("\r\n?", "\n", ESCAPED.sub(lambda code: chr(int(code[1], 16)), value))
