"""Options that `detect` and `score` share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from straynode.errors import StraynodeError

COLUMNS = {
    "id_column": "the column of node ids (id)",
    "text_columns": "a column of text (text); repeat it to join several",
    "label_column": "the column of classes, empty where unlabelled (label); '' for none",
    "time_column": "the column of dates or years (year or time, if there is one)",
    "source_column": "the column of each edge's first node (source)",
    "target_column": "the column of each edge's second node (target)",
}
LABELS = {
    "missing_labels": "a label that means no label; repeat it for several",
    "keep_labels": "a label such as NA that is a real class; repeat it for several",
}
COLUMN_OPTIONS = {name: f"--{name.removesuffix('s').replace('_', '-')}" for name in COLUMNS}
KEYS_AS_OPTIONS = {
    **{f"`{name}`": option for name, option in COLUMN_OPTIONS.items()},
    "`drop_missing_edges`": "--drop-missing-edges",
    "`missing_labels`": "--missing-label",
    "`keep_labels`": "--keep-label",
    "`embeddings`": "--embeddings",
    "`embedding_column`": "--embedding-column",
    "`encoding`": "--encoding",
    "`quotes` to true": "--quotes",
    "`quotes` to false": "--no-quotes",
    "`day_first` to true": "--day-first",
    "`day_first` to false": "--month-first",
    "budget_usd": "--budget-usd",
    "`base_url`": "--base-url",
}


@contextmanager
def named_as_options() -> Iterator[None]:
    """The library's messages name config keys, which are spelled otherwise on the command line."""
    try:
        yield
    except StraynodeError as error:
        raise StraynodeError(with_options(str(error))) from error


def with_options(message: str) -> str:
    """A message or note of the library, with the options in place of the config keys."""
    for key, option in KEYS_AS_OPTIONS.items():
        message = message.replace(key, option)
    return message


def add_graph(parser: ArgumentParser, nodes: str) -> None:
    formats = "CSV, TSV, JSON Lines, Parquet or .xlsx, gzipped or not"
    parser.add_argument("nodes", type=Path, metavar="NODES", help=f"{nodes}; {formats}")
    parser.add_argument(
        "edges", type=Path, metavar="EDGES", nargs="?", help="columns source and target"
    )


def add_embeddings(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("your own embeddings, in place of an encoder's").add_argument
    add(
        "--embeddings", type=Path, metavar="FILE", help=".npy in the nodes' order, or a table by id"
    )
    add("--embedding-column", metavar="NAME", help="in NODES, or in that table (embedding)")


def add_rate(parser: ArgumentParser, default: str) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument(
        "--false-alarm-rate",
        type=rate,
        metavar="RATE",
        help=f"share of the known-class nodes that may be flagged ({default})",
    )
    either.add_argument(
        "--fdr", type=rate, metavar="Q", help="instead, the share of the flags that may be false"
    )


def rate(text: str) -> float:
    if not 0 < float(text) < 1:
        raise ArgumentTypeError(f"{text} is not between 0 and 1; 5% is 0.05")
    return float(text)


def add_table(parser: ArgumentParser, *, labels: bool) -> None:
    group = parser.add_argument_group("reading the files")
    for name, about in COLUMNS.items():
        option = COLUMN_OPTIONS[name]
        action = "append" if name == "text_columns" else "store"
        if labels or name != "label_column":
            group.add_argument(option, dest=name, action=action, metavar="NAME", help=about)
    if labels:
        for name, about in LABELS.items():
            option = KEYS_AS_OPTIONS[f"`{name}`"]
            group.add_argument(option, dest=name, action="append", metavar="VALUE", help=about)
    group.add_argument("--encoding", help="of the text files, such as cp1252 (detected)")
    switch: dict[str, Any] = {"default": None, "action": "store_false"}
    group.add_argument("--no-quotes", dest="quotes", help='" never encloses a field', **switch)
    group.add_argument("--month-first", dest="day_first", help="01/02 is January 2", **switch)
    switch["action"] = "store_true"
    group.add_argument("--quotes", help='" may enclose a field of several lines', **switch)
    group.add_argument("--day-first", help="01/02 is 1 February", **switch)
    group.add_argument("--drop-missing-edges", help="drop edges to ids that no node has", **switch)


def table_options(arguments: Namespace) -> dict[str, Any]:
    return given(
        arguments, *COLUMNS, *LABELS, "encoding", "quotes", "day_first", "drop_missing_edges"
    )


def model(name: str) -> str:
    """A hub model's name, or a folder's path as it reads from any working directory."""
    return str(Path(name).absolute()) if Path(name).is_dir() else name


def given(arguments: Namespace, *names: str) -> dict[str, Any]:
    """Those of the options `names` that are on the command line."""
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}
