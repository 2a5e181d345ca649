"""CSV and TSV: finds the header, and makes sure that no row is lost to a quote or a ragged line."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv

from straynode.errors import InputError
from straynode.graph.columns import TEXT, Columns, Wanted, fold, no_rows, show, take_columns

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
HEADER_WITHIN_BYTES = 1 << 17  # the csv module refuses a longer field
MAX_ROW_BYTES = 1 << 28


@dataclass(frozen=True)
class Header:
    line: int
    offset: int
    separator: str
    names: list[str]


def parse_delimited(
    source: str, data: bytearray, wanted: Wanted, usual_separator: str, quotes: bool
) -> Columns:
    """`data` is UTF-8, and each of its lines ends in a line feed."""
    if not re.search(rb"[^\s,;]", data):
        return no_rows(source, wanted)
    header = _find_header(source, data, wanted, usual_separator)
    keys = [str(place) for place in range(len(header.names))]
    taken = sorted({keys[place] for place in wanted.locate(source, header.names).values()})
    if quotes:
        _check_quotes(source, data, header)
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
            pa.BufferReader(pa.py_buffer(data).slice(header.offset)),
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
            f"{source}, row {header.line + row.number}: the header has {row.expected_columns} "
            f"fields, but {show([row.text])} has {row.actual_columns}; every row needs every "
            f"field, and a field that holds {header.separator!r} needs double quotes around it"
        ) from None
    rows = np.delete(np.arange(len(table) + len(blank)), blank) + header.line + 1
    return take_columns(source, header.names, lambda at: table[keys[at]][1:], rows[1:], wanted)


def _find_header(source: str, data: bytearray, wanted: Wanted, usual_separator: str) -> Header:
    """The first line, and the separator, that give the most of the required columns."""
    required = set(map(fold, wanted.required))

    def fit(header: Header) -> tuple[int, bool]:
        found = len(required.intersection(map(fold, header.names)))
        return found, not found and len(header.names) > 1

    candidates = list(_candidates(data, usual_separator))
    best = max(candidates, key=fit)
    places = wanted.locate(source, best.names)
    for above in candidates:
        if (
            (above.line, above.separator) == (best.line - 1, best.separator)
            and len(above.names) == len(best.names) > 1
            and all(above.names[places[name]].strip() for name in wanted.required)
        ):
            raise InputError(
                f"{source}, row {best.line}: this looks like data, but the header comes after it; "
                "move the header to the top, or delete the row if it is a title"
            )
    return best


def _candidates(data: bytearray, usual_separator: str) -> Iterator[Header]:
    head = data[:HEADER_WITHIN_BYTES].decode(errors="ignore")  # the cut may split a character
    lines = head.split("\n")[:HEADER_WITHIN_LINES]
    offset = 0
    for number, line in enumerate(lines):
        for separator in dict.fromkeys(usual_separator + SEPARATORS):
            names = next(csv.reader(lines[number:], delimiter=separator))
            yield Header(number, offset, separator, names)
        offset += len(line.encode()) + 1


def _check_quotes(source: str, data: bytearray, header: Header) -> None:
    """Arrow lets an unclosed quote run on through later rows, so refuse one beforehand."""
    inside = f"[^{re.escape(header.separator)}\n]"
    quoted_field = f'(?<!{inside})"[^"]*+(?:""[^"]*+)*+"(?!{inside})'
    inch_mark = f'(?<={inside})"'
    pattern = re.compile(f'(?:[^"]++|{quoted_field}|{inch_mark})*+'.encode())
    sound = pattern.match(data, header.offset)
    if sound and (stop := sound.end()) < len(data):
        line = data.count(b"\n", 0, stop) + 1
        raise InputError(
            f"{source}, line {line}: the quote that opens "
            f"{show([data[stop : stop + 200].decode(errors='ignore')])} does not close at the end "
            "of its field; close it and double any quote inside, or set the option `quotes` to "
            "false if the file never quotes its fields"
        )
