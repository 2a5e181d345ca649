"""CSV and TSV: finds the header, and makes sure that no row is lost to a quote or a ragged line."""

import csv
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.csv

from straynode.errors import InputError
from straynode.graph.columns import TEXT, Columns, Wanted, no_rows, show, take_columns
from straynode.graph.headers import HEADER_WITHIN_LINES, Line, find_header

SEPARATORS = ",;\t|"
HEADER_WITHIN_BYTES = 1 << 17  # the csv module refuses a longer field
MAX_ROW_BYTES = 1 << 28


def parse_delimited(
    source: str, data: bytearray, wanted: Wanted, usual_separator: str, quotes: bool
) -> Columns:
    """`data` is UTF-8, and each of its lines ends in a line feed."""
    if not re.search(rb"[^\s,;]", data):
        return no_rows(source, wanted)
    header, notes = find_header(source, list(_candidates(data, usual_separator)), wanted)
    offset = 0
    for _ in range(header.number):
        offset = data.index(b"\n", offset) + 1
    keys = [str(place) for place in range(len(header.names))]
    taken = sorted({keys[place] for place in chain(*wanted.locate(source, header.names).values())})
    if quotes:
        _check_quotes(source, data, header, offset)
    blank: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def sort_out(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.replace(header.separator, "").strip():
            ragged.append(row)
            return "error"
        blank.append(row.number - 1)
        return "skip"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data).slice(offset)),
            # Arrow numbers the rows only when it reads on one thread.
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=MAX_ROW_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=header.separator,
                quote_char='"' if quotes else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=sort_out,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(taken, TEXT), include_columns=taken, check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        raise InputError(
            f"{source}, row {header.number + row.number}: the header has {row.expected_columns} "
            f"fields, but {show([row.text])} has {row.actual_columns}; every row needs every "
            f"field, and a field that holds {header.separator!r} needs double quotes around it"
        ) from None
    rows = np.delete(np.arange(len(table) + len(blank)), blank) + header.number + 1
    skip = int(not header.is_data)
    return take_columns(
        source, header.names, lambda at: table[keys[at]][skip:], rows[skip:], wanted
    ).noting(notes)


def _candidates(data: bytearray, usual_separator: str) -> Iterator[Line]:
    head = data[:HEADER_WITHIN_BYTES].decode(errors="ignore")  # the cut may split a character
    lines = head.split("\n")[:HEADER_WITHIN_LINES]
    for number in range(len(lines)):
        for separator in dict.fromkeys(usual_separator + SEPARATORS):
            names = next(csv.reader(lines[number:], delimiter=separator))
            yield Line(number, names, separator)


def _check_quotes(source: str, data: bytearray, header: Line, offset: int) -> None:
    """Arrow lets an unclosed quote run on through later rows, so refuse one beforehand."""
    inside = f"[^{re.escape(header.separator)}\n]"
    quoted_field = f'(?<!{inside})"[^"]*+(?:""[^"]*+)*+"(?!{inside})'
    inch_mark = f'(?<={inside})"'
    pattern = re.compile(f'(?:[^"]++|{quoted_field}|{inch_mark})*+'.encode())
    sound = pattern.match(data, offset)
    if sound and (stop := sound.end()) < len(data):
        line = data.count(b"\n", 0, stop) + 1
        raise InputError(
            f"{source}, line {line}: the quote that opens "
            f"{show([data[stop : stop + 200].decode(errors='ignore')])} does not close at the end "
            "of its field; close it and double any quote inside, or set the option `quotes` to "
            "false if the file never quotes its fields"
        )
