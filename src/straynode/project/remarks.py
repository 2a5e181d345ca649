"""Copies a table that someone edited, without its quotations of the nodes' texts.

The copy keeps labels and remarks. A text in it would outlast its removal from the project.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd

from straynode.files import atomic
from straynode.graph.assemble import MAX_NODES
from straynode.graph.columns import Wanted, fold
from straynode.graph.formats import read_columns
from straynode.graph.headers import HEADER_WITHIN_LINES
from straynode.graph.spec import TableOptions
from straynode.project.queue import NEAREST
from straynode.report.export import write_table

QUOTING = {
    "text",
    "excerpt",
    "group_name",
    *(f"nearest_{rank + 1}_text" for rank in range(NEAREST)),
}


@dataclass(frozen=True)
class _Unquoting(Wanted):
    def locate(self, source: str, header: Sequence[str]) -> dict[str, list[int]]:
        """Every other column, named so that one with no name, or with another's, is kept too."""
        return {
            name if name and header.index(name) == place else f"{name} {place + 1}": [place]
            for place, name in enumerate(header)
            if fold(name) not in QUOTING
        }


def copy_remarks(path: Path, copy: Path) -> None:
    if path.suffix.lower() == ".xlsx":
        _copy_workbook(path, copy)
        return
    table = read_columns(path, _Unquoting(("label",), (), MAX_NODES), TableOptions())
    write_table(pd.DataFrame({name: it.to_pylist() for name, it in table.cells.items()}), copy)


def _copy_workbook(path: Path, copy: Path) -> None:
    """Its comments, colours and other sheets are remarks too."""
    from openpyxl import load_workbook

    book = load_workbook(path)
    for sheet in book.worksheets:
        top = islice(sheet.iter_rows(values_only=True), HEADER_WITHIN_LINES)
        header = next((at for at, row in enumerate(top) if "label" in map(fold, map(str, row))), 0)
        for column in sheet.iter_cols():
            if fold(str(column[header].value)) in QUOTING:
                for cell in column[header + 1 :]:
                    if cell.value is not None:  # a merged cell has none, and cannot be set
                        cell.value = None
    with atomic(copy) as scratch:
        book.save(scratch)
