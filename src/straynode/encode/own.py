"""Reads and checks the vectors that a user brings in place of an encoder's."""

import zipfile
from collections.abc import Sequence
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from straynode.errors import InputError
from straynode.graph.assemble import MAX_NODES
from straynode.graph.columns import TEXT, CellError, Wanted, as_text, counted, one_line, show
from straynode.graph.decoding import to_utf8
from straynode.graph.formats import JSON_LINES, PARQUET, read_columns
from straynode.graph.ids import match_ids
from straynode.graph.spec import TableOptions

COLUMN = "embedding"
# JSON, Python, NumPy and PostgreSQL each print a vector their own way.
_SEPARATORS = str.maketrans("[](){},;", " " * 8)


def read_vectors(
    source: Any, ids: Sequence[str], options: TableOptions, column: str | None = None
) -> np.ndarray:
    """A unit vector for each of `ids`.

    `source` is an array or a .npy file in their order, or else a table or a data frame that has
    the ids and `column`.
    """
    name = str(source) if isinstance(source, str | PathLike) else "the embeddings"
    if not isinstance(source, str | PathLike | pd.DataFrame) or name.lower().endswith(".npy"):
        return _unit_rows(name, _array(name, source), ids)
    keys, cells = _two_columns(name, source, options.id_column, column or COLUMN, options)
    nodes = match_ids(keys, pa.array(ids, TEXT))[0]
    rows = np.full(len(ids), -1)
    rows[nodes[nodes >= 0]] = np.flatnonzero(nodes >= 0)
    if len(missing := np.flatnonzero(rows < 0)):
        shown = show([ids[node] for node in missing[:4]])
        raise InputError(f"{name} has no embedding for {counted(len(missing), 'node')} ({shown})")
    for row in np.flatnonzero((nodes >= 0) & (rows[nodes] != np.arange(len(nodes)))):
        id_ = ids[nodes[row]]
        first, last = (_numbers(name, cells[at], id_) for at in (row, rows[nodes[row]]))
        if not np.array_equal(first, last):
            raise InputError(f"{name} has two embeddings for {show([id_])}")
    return _stacked(name, [cells[row] for row in rows], ids)


def read_outlier_vectors(
    path: Path, texts: list[str], options: TableOptions, column: str | None = None
) -> np.ndarray:
    """From the file of the example outliers, which have no ids."""
    keys, cells = _two_columns(str(path), path, "text", column or COLUMN, options)
    by_text = dict(zip(keys.to_pylist(), cells, strict=True))
    return _stacked(str(path), [by_text.get(text) for text in texts], texts)


def check_width(vectors: np.ndarray, width: int, whose: str) -> None:
    if vectors.shape[1] != width:
        raise InputError(
            f"the embeddings of {whose} have {vectors.shape[1]:,} numbers each, and those of the "
            f"fitted graph have {width:,}: make them with the same model"
        )


def _array(name: str, source: Any) -> np.ndarray:
    try:
        if isinstance(source, str | PathLike):
            source = np.load(source, allow_pickle=False)
        elif isinstance(source, pd.Series):
            source = source.tolist()
        elif hasattr(source, "detach"):  # a tensor
            source = source.detach().cpu().float()
        return np.asarray(source, np.float32)
    except (OSError, EOFError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{name} must be an array of numbers ({one_line(error)})") from None


def _two_columns(
    name: str, source: Any, key: str, column: str, options: TableOptions
) -> tuple[pa.Array, list[Any]]:
    """The readers of graphs take only text, so formats that have lists go through pandas."""
    wanted = Wanted((key, column), (), MAX_NODES, keys={column: "embedding_column"})
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if not isinstance(source, pd.DataFrame) and suffix not in (*PARQUET, *JSON_LINES):
        cells = read_columns(Path(source), wanted, options).cells
        return cells[key], cells[column].to_pylist()
    try:
        frame = source if isinstance(source, pd.DataFrame) else _frame(name, suffix, options)
        if key not in frame and key in frame.index.names:
            frame = frame.reset_index()
        places = wanted.locate(name, [str(header) for header in frame.columns])
        keys, vectors = (frame.iloc[:, places[header][0]].tolist() for header in (key, column))
        return as_text(keys), vectors
    except (OSError, ValueError, CellError, pa.ArrowException) as error:
        raise InputError(f"{name} cannot be read: {one_line(error)}") from None


def _frame(name: str, suffix: str, options: TableOptions) -> pd.DataFrame:
    with pa.input_stream(Path(name).absolute()) as stream:
        data = stream.read()
    if suffix in PARQUET:
        return pd.read_parquet(BytesIO(data))
    lines = BytesIO(to_utf8(name, data, options.encoding, "the embeddings")[0])
    return pd.read_json(lines, lines=True, dtype=False, encoding="utf-8-sig")


def _stacked(name: str, cells: list[Any], ids: Sequence[str]) -> np.ndarray:
    rows = [_numbers(name, cell, id_) for cell, id_ in zip(cells, ids, strict=True)]
    for row, id_ in zip(rows, ids, strict=True):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{name}: the embedding of {show([id_])} has {len(row):,} numbers, and that of "
                f"{show(ids[:1])} has {len(rows[0]):,}"
            )
    return _unit_rows(name, np.stack(rows), ids)


def _numbers(name: str, cell: Any, id_: str) -> np.ndarray:
    try:
        listed = cell.translate(_SEPARATORS).split() if isinstance(cell, str) else cell
        row = np.asarray(listed, np.float32)
    except (TypeError, ValueError) as error:
        cause = f"is not a list of numbers ({one_line(error)})"
        raise InputError(f"{name}: the embedding of {show([id_])} {cause}") from None
    if row.ndim != 1 or not len(row):
        raise InputError(f"{name}: the embedding of {show([id_])} is missing, or not a flat list")
    return row


def _unit_rows(name: str, vectors: np.ndarray, ids: Sequence[str]) -> np.ndarray:
    if vectors.ndim != 2 or len(vectors) != len(ids) or vectors.shape[1] < 2:
        raise InputError(
            f"{name} must have a row of two numbers or more for each of the {len(ids):,} nodes "
            f"that were read, in their order; the shape is {vectors.shape}"
        )
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    for bad, fault in ((~np.isfinite(norms), "NaN or infinity"), (norms == 0, "only zeros")):
        if bad.any():
            shown = show([ids[node] for node in np.flatnonzero(bad)[:4]])
            raise InputError(f"{name}: {fault} in {counted(int(bad.sum()), 'embedding')} ({shown})")
    return np.ascontiguousarray(vectors / norms.astype(np.float32)[:, None])
