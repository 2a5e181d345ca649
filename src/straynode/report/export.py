"""Writes a data frame for people to open, with its text kept as text."""

import math
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from straynode.errors import InputError
from straynode.files import atomic
from straynode.report.tables import write_delimited

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")
SHEET_ROWS, CELL_CHARACTERS = 1_048_576, 32_767
WIDEST_COLUMN = 60


def write_table(frame: "pd.DataFrame", path: Path) -> None:
    """Atomically, in the format that the suffix names, and without the index.

    Parquet and workbooks hold text exactly, but a `text` too long for a cell is cut and says so.
    CSV and TSV have no way to mark a cell as text, so there one that looks like a formula gets a
    leading apostrophe.
    """
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path} must end in one of {', '.join(SUFFIXES)}")
    if suffix == ".parquet":
        with atomic(path) as scratch:
            frame.to_parquet(scratch, index=False)
    elif suffix == ".xlsx":
        _write_workbook(frame, path)
    else:
        spelled = (
            [str(cell).lower() if isinstance(cell, bool) else cell for cell in row]
            for row in _rows(frame)
        )
        write_delimited(path, spelled)


def _rows(frame: "pd.DataFrame") -> Iterator[tuple[Any, ...]]:
    yield tuple(map(str, frame.columns))
    yield from frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)


def _write_workbook(frame: "pd.DataFrame", path: Path) -> None:
    from pandas.api.types import is_numeric_dtype
    from xlsxwriter import Workbook

    if len(frame) >= SHEET_ROWS:
        raise InputError(
            f"{path.name}: a sheet cannot hold {len(frame):,} rows; write .csv or .parquet"
        )
    with atomic(path) as scratch, scratch.open("wb") as file:
        book = Workbook(file, {"in_memory": True})  # so that no text passes through /tmp
        book.set_properties({"created": datetime(2000, 1, 1)})  # equal tables give equal bytes
        sheet, as_text = book.add_worksheet(), book.add_format({"num_format": "@"})
        for column, (name, cells) in enumerate(frame.items()):
            # The column's format also keeps as text what a reviewer types into it.
            numeric = is_numeric_dtype(cells) and cells.notna().any()
            longest = max(len(str(cell)) for cell in [name, *cells.head(100)])
            width = min(longest, 12 if numeric else WIDEST_COLUMN) + 4
            sheet.set_column(column, column, width, None if numeric else as_text)
        for row, values in enumerate(_rows(frame)):
            for column, cell in enumerate(values):
                if isinstance(cell, int | float) and math.isfinite(cell):
                    sheet.write(row, column, cell)
                elif cell is not None:
                    text = _fitted(str(cell)) if frame.columns[column] == "text" else str(cell)
                    _write_text(sheet, row, column, text, path)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(frame), len(frame.columns) - 1)
        book.close()


def _fitted(text: str) -> str:
    """One long e-mail thread must not keep a whole table from being written."""
    if len(text) <= CELL_CHARACTERS:
        return text
    mark = f"\u2026 [cut to fit a cell, from {len(text):,} characters]"
    return text[: CELL_CHARACTERS - len(mark)] + mark


def _write_text(sheet: Any, row: int, column: int, text: str, path: Path) -> None:
    if len(text) > CELL_CHARACTERS:
        raise InputError(
            f"{path.name}, row {row + 1}: a cell cannot hold {len(text):,} characters; "
            "write .csv or .parquet"
        )
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    elif text:
        sheet.write_string(row, column, text)
