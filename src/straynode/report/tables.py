"""Tables, written as TSV, Markdown, LaTeX and HTML. Text stays text in each."""

import csv
import html
import math
import numbers
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from straynode.files import atomic, write_text

PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
SHORT_TEXT = 36
LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as arguments of the line break before it.
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "†": r"\dag{}",
}


@dataclass(frozen=True)
class Number:
    """A figure shown to `digits` decimals, with `spread` after a ± sign. `best` makes it bold."""

    value: float
    spread: float | None = None
    digits: int = 1
    best: bool = False

    def __str__(self) -> str:
        shown = [part for part in (self.value, self.spread) if part is not None]
        return " ± ".join(f"{part:z.{self.digits}f}" for part in shown)


# None, or NaN, is a cell that was not run.
Cell = str | int | float | Number | None


def mean_spread(values: Iterable[float], digits: int = 1) -> Number | None:
    """The mean and the sample standard deviation, which a single value does not have."""
    sample = [float(value) for value in values]
    if not sample:
        return None
    spread = statistics.stdev(sample) if len(sample) > 1 else None
    return Number(statistics.fmean(sample), spread, digits)


@dataclass(frozen=True)
class Table:
    """`name` is the stem of its files, if it has any. A page shows a `folded` one on a click."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    name: str = ""
    folded: bool = False

    def write(self, folder: Path) -> None:
        self.write_tsv(folder / f"{self.name}.tsv")
        write_text(folder / f"{self.name}.md", self.markdown())
        write_text(folder / f"{self.name}.tex", self.latex())

    def write_tsv(self, path: Path) -> None:
        """A spread gets a column of its own, so that every figure is a number."""
        columns: list[list[Cell]] = []
        for index, heading in enumerate(self.columns):
            cells = [row[index] for row in self.rows]
            columns.append([heading, *(_part(cell, "value", cell) for cell in cells)])
            spreads = [_part(cell, "spread", None) for cell in cells]
            if any(spread is not None for spread in spreads):
                columns.append([f"{heading} ±", *spreads])
        rows = ([_shown(cell) for cell in row] for row in zip(*columns, strict=True))
        write_delimited(path, rows)

    def markdown(self) -> str:
        rule = ["--:" if numeric else "---" for numeric in self._numeric()]
        body = [[_bold(cell, _markdown(cell), "**{}**") for cell in row] for row in self.rows]
        lines = [f"| {' | '.join(row)} |" for row in [map(_markdown, self.columns), rule, *body]]
        parts = [f"**{_markdown(self.title)}**", "\n".join(lines), _markdown(self.caption)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def latex(self) -> str:
        """A `table` environment, shrunk if it is too wide. It needs booktabs and graphicx."""
        body = [[_bold(cell, _latex(cell), r"\textbf{{{}}}") for cell in row] for row in self.rows]
        heading, *rows = (" & ".join(row) + r" \\" for row in [map(_latex, self.columns), *body])
        layout = "".join("r" if numeric else "l" for numeric in self._numeric())
        caption = _latex(f"{self.title}. {self.caption}")
        lines = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
        lines.append(r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%")
        lines += [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", heading, r"\midrule", *rows]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""])

    def html(self) -> str:
        classes = []
        for index, numeric in enumerate(self._numeric()):
            short = all(len(_shown(row[index])) <= SHORT_TEXT for row in self.rows)
            classes.append(' class="number"' if numeric else ' class="short"' if short else "")

        def line(tag: str, row: Sequence[Cell]) -> str:
            texts = [_bold(cell, html.escape(_shown(cell)), "<b>{}</b>") for cell in row]
            cells = zip(classes, texts, strict=True)
            return f"<tr>{''.join(f'<{tag}{kind}>{text}</{tag}>' for kind, text in cells)}</tr>"

        body = "\n".join(line("td", row) for row in self.rows)
        return f"<table><thead>{line('th', self.columns)}</thead><tbody>\n{body}\n</tbody></table>"

    def _numeric(self) -> list[bool]:
        return [
            not any(isinstance(row[index], str) for row in self.rows)
            for index in range(len(self.columns))
        ]


def write_delimited(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Write rows, the heading first: comma-separated for a .csv path, else tab-separated."""
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        delimiter = "," if path.suffix.lower() == ".csv" else "\t"
        plain, quoted = (
            csv.writer(file, delimiter=delimiter, lineterminator="\n", quoting=quoting)
            for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
        )
        for row in rows:
            cells = [inert(cell) if isinstance(cell, str) else cell for cell in row]
            # Python 3.11 leaves a carriage return unquoted unless lines end in one.
            has_return = any(isinstance(cell, str) and "\r" in cell for cell in cells)
            (quoted if has_return else plain).writerow(cells)


def inert(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would take it for a formula."""
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and not PLAIN_NUMBER.fullmatch(text)
    return f"'{text}" if formula else text


def _part(cell: Cell, part: str, otherwise: Cell) -> Cell:
    if not isinstance(cell, Number):
        return otherwise
    value = getattr(cell, part)
    return None if value is None else Number(value, digits=cell.digits)


def _shown(cell: Cell) -> str:
    """A cell on one line."""
    value = cell.value if isinstance(cell, Number) else cell
    if value is None or (isinstance(value, numbers.Real) and math.isnan(value)):
        return ""
    return " ".join((f"{cell:zg}" if isinstance(cell, float) else str(cell)).split())


def _bold(cell: Cell, text: str, template: str) -> str:
    return template.format(text) if isinstance(cell, Number) and cell.best else text


def _markdown(cell: Cell) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$#])", r"\\\1", _shown(cell))


def _latex(cell: Cell) -> str:
    return _shown(cell).translate(str.maketrans(LATEX))
