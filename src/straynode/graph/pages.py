"""Splits delimited text into pages, where exports were joined and each kept its header."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from straynode.graph.columns import Wanted
from straynode.graph.headers import Line

LONGEST_HEADER = 1 << 17  # the csv module refuses a longer field
BOM = "\ufeff".encode()


@dataclass(frozen=True)
class Page:
    """Its rows lie from `start` to `stop`, below `lines_above` lines of titles and header."""

    names: list[str]
    start: int
    stop: int
    lines_above: int


def split_pages(data: bytearray, header: Line, wanted: Wanted, quotes: bool) -> list[Page]:
    """A later header may have other columns, or have them in another order."""
    top = _after_lines(data, header.number)
    start = top if header.is_data else _after_header(data, top, header)
    pages = [Page(header.names, start, len(data), header.first_row)]
    if header.is_data:
        return pages
    titles, closed = _without_digits(data[:top]), sound_quotes(header.separator)
    for begin, end, names in _header_like(data, start, header, wanted):
        last = pages[-1]
        if wanted.header_could_be_data and names == last.names and not titles:
            continue
        if quotes and (sound := closed.match(data, last.start, begin)) and sound.end() < begin:
            continue  # a line of some text
        above = begin
        for _ in range(header.number):
            above = max(last.start, data.rfind(b"\n", 0, above - 1) + 1)
        titled = _without_digits(data[above:begin]) == titles
        pages[-1] = replace(last, stop=above if titled else begin)
        pages.append(Page(names, end, len(data), 1 + header.number * titled))
    return pages


def sound_quotes(separator: str) -> re.Pattern[bytes]:
    """Matches as far as every quote that opens a field also closes it."""
    inside = f"[^{re.escape(separator)}\n]"
    quoted_field = f'(?<!{inside})"[^"]*+(?:""[^"]*+)*+"(?!{inside})'
    inch_mark = f'(?<={inside})"'
    return re.compile(f'(?:[^"]++|{quoted_field}|{inch_mark})*+'.encode())


def _header_like(
    data: bytearray, start: int, header: Line, wanted: Wanted
) -> Iterator[tuple[int, int, list[str]]]:
    spelled = (header.names[at[0]].strip() for at in wanted.locate("", header.names).values())
    longest = max(list(spelled)[: len(wanted.required)], key=len)
    field = re.compile(f'{re.escape(longest)}[" ]*[{re.escape(header.separator)}\n]'.encode())
    while found := field.search(data, start):
        begin = data.rfind(b"\n", 0, found.start()) + 1
        start = data.index(b"\n", found.start()) + 1
        if start - begin < LONGEST_HEADER:
            line = data[begin:start].removeprefix(BOM).decode()
            names = next(csv.reader([line], delimiter=header.separator))
            if wanted.fits(names):
                yield begin, start, names


def _after_lines(data: bytearray, count: int, start: int = 0) -> int:
    for _ in range(count):
        start = data.find(b"\n", start) + 1 or len(data)
    return start


def _after_header(data: bytearray, top: int, header: Line) -> int:
    return _after_lines(data, 1 + "".join(header.names).count("\n"), top)


def _without_digits(lines: bytearray) -> bytes:
    return re.sub(rb"\d+", b"", lines.removeprefix(BOM))
