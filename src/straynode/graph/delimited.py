"""CSV and TSV, with no row lost to a quote or a ragged line."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from straynode.errors import InputError
from straynode.graph.columns import TEXT, Columns, Wanted, counted, no_rows, show, take_columns
from straynode.graph.headers import HEADER_WITHIN_LINES, Line, find_header
from straynode.graph.limits import MAX_ROW_BYTES, row_too_long
from straynode.graph.pages import LONGEST_HEADER, Page, sound_quotes, split_pages

SEPARATORS = ",;\t|"
# Space that only aligns an edge list, and the attributes that NetworkX puts after an edge.
PADDING = re.compile(rb"(?m)^[ \t]+|[ \t]+(?:\{.*\})?$|(?<=[ \t])[ \t]+")


class RaggedRowError(InputError):
    pass


@dataclass(frozen=True)
class Parsed:
    """A page's columns, by their name and which of that name they are."""

    columns: dict[tuple[str, int], pa.ChunkedArray]
    rows: np.ndarray
    last_row: int


def parse_delimited(
    source: str, data: bytearray, wanted: Wanted, usual_separator: str, quotes: bool | None
) -> Columns:
    """`data` is UTF-8, and each of its lines ends in a line feed."""
    if not re.search(rb"[^\s,;]", data):
        return no_rows(source, wanted)
    separators = usual_separator + SEPARATORS + " " * (wanted.are_ids is not None)
    header, notes = find_header(source, list(_candidates(data, separators)), wanted)
    if header.separator == " ":
        data = _evenly_spaced(data)
    parsed, on_quotes = _Reader(source, data, header, wanted).parse(quotes)
    if len(parsed) > 1:
        notes.append(
            f"Skipped {counted(len(parsed) - 1, 'repeat')} of the header in {wanted.name}."
        )
    keys = list(dict.fromkeys(key for page in parsed for key in page.columns))

    def column_at(place: int) -> pa.ChunkedArray:
        parts = [
            page.columns[keys[place]].chunks
            if keys[place] in page.columns
            else [pa.nulls(len(page.rows), TEXT)]
            for page in parsed
        ]
        return pa.chunked_array([chunk for part in parts for chunk in part], TEXT)

    rows = np.concatenate([page.rows for page in parsed])
    table = take_columns(source, [name for name, _ in keys], column_at, rows, wanted)
    return table.noting(notes + on_quotes)


def _candidates(data: bytearray, separators: str) -> Iterator[Line]:
    head = data[:LONGEST_HEADER]
    for separator in dict.fromkeys(separators):
        # The cut may split a character.
        text = (_evenly_spaced(head) if separator == " " else head).decode(errors="ignore")
        lines = [f"{line}\n" for line in text.split("\n")[:HEADER_WITHIN_LINES]]
        for number in range(len(lines)):
            names = next(csv.reader(islice(lines, number, None), delimiter=separator))
            yield Line(number, names, separator)


def _evenly_spaced(data: bytearray) -> bytearray:
    if not (any(part in data for part in (b"  ", b"\t", b" \n", b"\n ", b"{")) or data[0] == 32):
        return data
    spaced, start = bytearray(), 0
    while start < len(data):  # in pieces, as each match is held as an object
        stop = data.find(b"\n", start + LONGEST_HEADER) + 1 or len(data)
        spaced += PADDING.sub(b"", data[start:stop]).replace(b"\t", b" ")
        start = stop
    return spaced


@dataclass(frozen=True)
class _Reader:
    source: str
    data: bytearray
    header: Line
    wanted: Wanted

    def parse(self, quotes: bool | None) -> tuple[list[Parsed], list[str]]:
        """Unless `quotes` says, they are ordinary characters where each line is a whole row."""
        tabs = self.header.separator == "\t"
        name = self.wanted.name
        ordinary = f"Read the quotes in {name} as ordinary characters, as each line is a whole row."
        try:
            quoted = self._pages(quotes is not False)
        except InputError:
            if quotes is None and tabs and (by_line := self._by_line()):
                return by_line, [ordinary]
            raise
        if quotes is not None or b'"' not in self.data:
            return quoted, []
        if self.data.count(b"\n") == quoted[-1].last_row or not (by_line := self._by_line()):
            return quoted, []
        if tabs:  # which texts seldom hold
            return by_line, [f"{ordinary} If they enclose texts, set `quotes` to true."]
        lines = enumerate(io.BytesIO(self.data), start=1)
        line = next((number for number, text in lines if text.count(b'"') % 2), 1)
        if by_line[-1].last_row - quoted[-1].last_row > 1:
            raise InputError(
                f"{self.source}, line {line}: a quote joins lines that could each be a row; set "
                "`quotes` to false if they are rows, or `quotes` to true if they are one text"
            )
        return quoted, [
            f"A quote in {name} joins line {line} to the next. If they are two rows, set `quotes` "
            "to false."
        ]

    def _by_line(self) -> list[Parsed] | None:
        """None if a line is no whole row, the header is quoted, or any line would be a row."""
        top = self.data[:LONGEST_HEADER].split(b"\n")[self.header.number]
        if len(self.header.names) < 2 or (b'"' in top and not self.header.is_data):
            return None
        try:
            return self._pages(quotes=False)
        except RaggedRowError:
            return None

    def _pages(self, quotes: bool) -> list[Parsed]:
        parsed, row = [], 0
        for page in split_pages(self.data, self.header, self.wanted, quotes):
            if quotes:
                self._check_quotes(page)
            parsed.append(self._page(page, row + page.lines_above, quotes))
            row = parsed[-1].last_row
        return parsed

    def _page(self, page: Page, rows_above: int, quotes: bool) -> Parsed:
        separator = self.header.separator
        taken = {
            (name, repeat): str(place)
            for name, places in self.wanted.locate(self.source, page.names).items()
            for repeat, place in enumerate(places)
        }
        if page.start >= page.stop:
            return Parsed(
                dict.fromkeys(taken, pa.chunked_array([], TEXT)), np.arange(0), rows_above
            )
        blank: list[int] = []
        ragged: list[pyarrow.csv.InvalidRow] = []

        def sort_out(row: pyarrow.csv.InvalidRow) -> str:
            if row.text.replace(separator, "").strip():
                ragged.append(row)
                return "error"
            blank.append(row.number - 1)
            return "skip"

        keys, included = list(map(str, range(len(page.names)))), sorted(set(taken.values()))
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(self.data)[page.start : page.stop]),
                # Arrow numbers the rows only when it reads on one thread.
                pyarrow.csv.ReadOptions(
                    column_names=keys, use_threads=False, block_size=MAX_ROW_BYTES
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=separator,
                    quote_char='"' if quotes else False,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=sort_out,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(included, TEXT),
                    include_columns=included,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid as error:
            if not ragged:
                raise row_too_long(self.source) if "straddl" in str(error) else error from None
            row = ragged[0]
            raise RaggedRowError(
                f"{self.source}, row {rows_above + row.number}: the "
                f"{'first row' if self.header.is_data else 'header'} has {row.expected_columns} "
                f"fields, but {show([row.text])} has {row.actual_columns}; every row needs every "
                f"field, and a field that holds {separator!r} needs double quotes around it"
            ) from None
        if sum(pc.max(pc.binary_length(cells)).as_py() or 0 for cells in table) > MAX_ROW_BYTES:
            raise row_too_long(self.source)
        count = len(table) + len(blank)
        rows = np.delete(np.arange(rows_above + 1, rows_above + 1 + count), blank)
        return Parsed({key: table[place] for key, place in taken.items()}, rows, rows_above + count)

    def _check_quotes(self, page: Page) -> None:
        """Arrow lets an unclosed quote run on through later rows, so refuse one beforehand."""
        data = self.data
        sound = sound_quotes(self.header.separator).match(data, page.start, page.stop)
        if sound and (stop := sound.end()) < page.stop:
            line = data.count(b"\n", 0, stop) + 1
            raise InputError(
                f"{self.source}, line {line}: the quote that opens "
                f"{show([data[stop : stop + 200].decode(errors='ignore')])} does not close at the "
                "end of its field; close it and double any quote inside, or set `quotes` to false "
                "if the file never quotes its fields"
            )
