"""One self-contained page, from sections of paragraphs, tables and figures."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from straynode.files import write_text
from straynode.report.tables import Table

if TYPE_CHECKING:
    from straynode.report.figures import Picture

# A job takes this as its file `template`, so that an edit changes the job's key.
TEMPLATE = Path(__file__).with_name("templates") / "page.html"


@dataclass(frozen=True)
class Facts:
    """A row of headline figures: each label with its value."""

    values: dict[str, str]


@dataclass(frozen=True)
class Section:
    """A string among `blocks` is a paragraph of plain text.

    `data` are tables that are not shown, but written as `<name>.tsv`.
    """

    title: str
    blocks: "Sequence[str | Facts | Table | Picture]"
    data: Sequence[Table] = ()


def write_page(
    path: Path,
    title: str,
    sections: Sequence[Section],
    lead: str = "",
    template: Path = TEMPLATE,
) -> None:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = environment.from_string(template.read_text(encoding="utf-8"))
    write_text(path, page.render(title=title, lead=lead, sections=sections))


def write_files(sections: Sequence[Section], folder: Path, shown: str = "") -> None:
    """Write the sections' data in `folder`, and their named blocks in its subfolder `shown`."""
    for section in sections:
        for table in section.data:
            table.write_tsv(folder / f"{table.name}.tsv")
        for block in section.blocks:
            if not isinstance(block, str | Facts) and block.name:
                block.write(folder / shown)
