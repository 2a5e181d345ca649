"""The limits on a table's size, checked before it is held in memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import psutil

from straynode.errors import InputError
from straynode.graph.headers import HEADER_WITHIN_LINES

MAX_FILE_BYTES = 16 << 30
MAX_ROW_BYTES = 1 << 28
# The least that reading takes. A table that passes may still be too large.
COPIES_HELD, BYTES_PER_ROW = 2, 48


def check_bytes(source: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{source} holds more than {MAX_FILE_BYTES >> 30} GiB, which is the limit")


def row_too_long(source: str) -> InputError:
    return InputError(
        f"{source} has a row of more than {MAX_ROW_BYTES >> 20} MiB, which is the limit"
    )


def check_memory(source: str, size: int, rows: int = 0) -> None:
    """Asked beforehand, as the system may kill a process rather than refuse it memory."""
    check_bytes(source, size)
    if COPIES_HELD * size + BYTES_PER_ROW * rows > _free_memory():
        raise _too_large(source)


def _too_large(source: object) -> InputError:
    return InputError(
        f"{source} is too large for the free memory, which is the limit here: use a part of it, or "
        f"a machine with more (a file may hold up to {MAX_FILE_BYTES >> 30} GiB)"
    )


@contextmanager
def within_memory(source: object) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise _too_large(source) from None


def check_text(source: str, chunks: Iterable[bytes], max_rows: int, quotes: bool) -> None:
    """Measures a text file while holding one chunk of it. Rows are counted exactly later."""
    size = rows = line_start = 0
    in_quotes, free = False, _free_memory()
    for chunk in chunks:
        ends = [end for end in map(chunk.find, b"\n\r") if end >= 0]
        if size + min(ends, default=len(chunk)) - line_start > MAX_ROW_BYTES:
            raise row_too_long(source)
        if ends:
            line_start = size + max(map(chunk.rfind, b"\n\r")) + 1
        size += len(chunk)
        check_bytes(source, size)
        if size > free:
            raise _too_large(source)
        wide = b"\0" in chunk  # in UTF-16, a line feed's byte is also half of other characters
        codes = np.frombuffer(chunk, "<u2" if wide else "u1", len(chunk) // (1 + wide))
        row_ends = codes == ord("\n")
        if quotes and (in_quotes or b'"' in chunk):
            quoted = np.logical_xor.accumulate(codes == ord('"')) ^ in_quotes
            row_ends &= ~quoted
            in_quotes = bool(quoted[-1:].any())
        rows += int(np.count_nonzero(row_ends))
        if rows > max_rows + HEADER_WITHIN_LINES:
            raise InputError(f"{source} has more than {max_rows:,} rows, which is the limit")
    check_memory(source, size, rows)


def _free_memory() -> int:
    free = psutil.virtual_memory().available + psutil.swap_memory().free
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            return min(free, limit - process.memory_info().vms)
    return free
