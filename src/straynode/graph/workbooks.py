"""Excel workbooks: the first sheet that has the wanted columns."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

import numpy as np

from straynode.errors import InputError
from straynode.graph.columns import Columns, Wanted, no_rows, one_line, show, take_columns
from straynode.graph.headers import HEADER_WITHIN_LINES, Line, find_header
from straynode.graph.limits import check_bytes

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, SyntaxError, TypeError, ValueError)


def read_workbook(source: str, file: IO[bytes], wanted: Wanted) -> Columns:
    from openpyxl import load_workbook

    try:
        check_bytes(source, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        with warnings.catch_warnings(action="ignore"):  # of styles and the like, which we skip
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
            return _read_sheets(source, sheets, wanted)
    except DAMAGE as error:
        raise InputError(
            f"{source} cannot be read as an .xlsx workbook without a password: {one_line(error)}"
        ) from None


def _read_sheets(source: str, sheets: Sequence[Any], wanted: Wanted) -> Columns:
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
    last = 0
    for count, row in enumerate(islice(_rows(sheet), header.first_row, None), start=1):
        for place, column in columns.items():
            column.append(row[place] if place < len(row) else None)
        if any(cell is not None for cell in row):  # formats alone can fill a sheet to its end
            last = count
    rows = np.arange(last) + header.first_row + 1
    table = take_columns(source, header.names, lambda at: columns[at][:last], rows, wanted)
    return table.noting(notes)


def _top(sheet: Any) -> list[Line]:
    return [
        Line(number, ["" if cell is None else str(cell) for cell in row])
        for number, row in enumerate(islice(_rows(sheet), HEADER_WITHIN_LINES))
    ]


def _rows(sheet: Any) -> Iterator[list[Any]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs state a size that would cut rows off
    for row in sheet.iter_rows(values_only=True):
        yield [
            unescape(cell).replace("\r\n", "\n") if isinstance(cell, str) else cell for cell in row
        ]
