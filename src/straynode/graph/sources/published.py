"""What the builders share: one way to make the graph, and the checks on unpinned files."""

import pickle
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from straynode.errors import InputError
from straynode.graph.columns import one_line
from straynode.graph.convert import to_graph
from straynode.graph.model import Graph

UNEXPECTED_CONTENT = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    EOFError,
    OSError,
    RuntimeError,
    pickle.UnpicklingError,
    zipfile.BadZipFile,
    zlib.error,
)


def numbered_graph(
    texts: Sequence[str], labels: Any, classes: Sequence[str], pairs: Any, ids: Any = None
) -> Graph:
    """`labels` indexes `classes`, and `pairs` holds positions. The classes come out sorted."""
    links = SimpleNamespace(edge_index=np.reshape(pairs, (-1, 2)).T)
    return to_graph(links, texts=texts, labels=labels, classes=classes, ids=ids)[0]


def lines(path: Path) -> list[str]:
    """Split at line feeds only: abstracts hold form feeds and other breaks of Unicode's."""
    return path.read_bytes().decode().removesuffix("\n").split("\n")


def titled(title: str, body: str) -> str:
    title, body = title.strip(), body.strip()
    return f"{title.removesuffix('.')}. {body}" if title and body else title or body


def check_count(dataset: str, what: str, found: int, published: int) -> None:
    if found != published:
        raise InputError(
            f"the {dataset} files hold {found:,} {what}, but {published:,} were published: "
            "they are cut short, or another release"
        )


@contextmanager
def layout(dataset: str, folder: Path) -> Iterator[None]:
    """A file with no checksum may turn out to be anything, such as a proxy's error page."""
    try:
        yield
    except UNEXPECTED_CONTENT as error:
        raise InputError(
            f"the {dataset} files in {folder} are not laid out as published "
            f"({type(error).__name__}: {one_line(error)}): delete that folder to fetch them again"
        ) from None
