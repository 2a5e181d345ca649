"""One style for every figure. The same data gives the same bytes."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from straynode.files import atomic

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
BLUE, RED = COLOURS[:2]
GREY = "#767676"
STYLE: dict[str, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    "grid.color": "#ececec",
    "font.size": 9,
    "legend.frameon": False,
    "lines.markersize": 5,
    "savefig.dpi": 150,
    # A dollar sign in a name is a dollar sign. So a log axis needs a plain tick formatter.
    "text.parse_math": False,
    # The browser draws the text, in any script.
    "svg.fonttype": "none",
    "svg.hashsalt": "straynode",
    "pdf.fonttype": 42,
}
NO_DATES = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}


@contextmanager
def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (3.6, 2.7), **options: Any
) -> Iterator[tuple[Figure, np.ndarray]]:
    """A figure and its rows-by-columns axes, each of `size` inches. Draw inside the block."""
    with _style():
        figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        yield figure, figure.subplots(rows, columns, squeeze=False, **options)


@dataclass(frozen=True)
class Picture:
    """A drawn figure. `name` is the stem of its files, if it has any."""

    title: str
    figure: Figure
    caption: str = ""
    name: str = ""

    def render(self, kind: str) -> bytes:
        """The figure as `svg`, `pdf` or `png`."""
        buffer = io.BytesIO()
        with _style():
            self.figure.savefig(buffer, format=kind, metadata=NO_DATES.get(kind))
        # Laying it out again would move it slightly, and is most of the work.
        self.figure.set_layout_engine("none")
        return buffer.getvalue()

    def write(self, folder: Path) -> None:
        for kind in ("svg", "pdf"):
            with atomic(folder / f"{self.name}.{kind}") as scratch:
                scratch.write_bytes(self.render(kind))


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield
