"""Reads the wanted columns of a CSV, TSV, JSON Lines, Parquet or Excel file, gzipped or not."""

import io
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from straynode.errors import InputError
from straynode.graph.columns import Columns, Wanted, fold, no_rows, one_line, show, take_columns
from straynode.graph.decoding import CHUNK, to_utf8
from straynode.graph.delimited import parse_delimited
from straynode.graph.limits import check_bytes, check_memory, check_text, within_memory
from straynode.graph.spec import TableOptions
from straynode.graph.workbooks import read_workbook

SEPARATOR_OF = {".csv": ",", **dict.fromkeys((".tsv", ".tab", ".txt", ".edges", ".edgelist"), "\t")}
JSON_LINES = (".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (*SEPARATOR_OF, *JSON_LINES, *PARQUET, *WORKBOOKS)


def read_columns(path: Path, wanted: Wanted, options: TableOptions) -> Columns:
    source = str(path)
    if not path.is_file():
        state = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path.absolute()} {state}")
    suffix = Path(path.stem if _is_gzipped(path) else path).suffix.lower()
    if suffix not in (*SEPARATOR_OF, *JSON_LINES, *PARQUET, *WORKBOOKS):
        raise InputError(
            f"{source} must be a table named .csv, .tsv, .jsonl, .parquet or .xlsx, plus .gz or not"
        )
    if (size := path.stat().st_size) == 0:
        return no_rows(source, wanted)
    check_bytes(source, size)
    try:
        with within_memory(source):
            if suffix in (*PARQUET, *WORKBOOKS):
                read = _read_parquet if suffix in PARQUET else read_workbook
                with _seekable(path) as file:
                    return read(source, file, wanted)
            return _read_text(path, SEPARATOR_OF.get(suffix), wanted, options)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{source} cannot be read: {one_line(error)}") from None


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _open(path: Path) -> pa.NativeFile:
    return pa.input_stream(path.absolute(), compression="gzip" if _is_gzipped(path) else None)


def _chunks(path: Path) -> Iterator[bytes]:
    with _open(path) as stream:
        while chunk := stream.read(CHUNK):
            yield chunk


def _seekable(path: Path) -> pa.NativeFile:
    if not _is_gzipped(path):
        return _open(path)
    size = 0
    for chunk in _chunks(path):
        check_bytes(str(path), size := size + len(chunk))
    check_memory(str(path), size)
    return pa.BufferReader(b"".join(_chunks(path)))


def _read_text(path: Path, separator: str | None, wanted: Wanted, options: TableOptions) -> Columns:
    """JSON Lines have no separator."""
    source, may_quote = str(path), separator is not None and options.quotes is not False
    check_text(source, _chunks(path), wanted.max_rows, may_quote)
    with _open(path) as stream:
        data, notes = to_utf8(source, stream.read(), options.encoding, wanted.name)
    if separator is None:
        return _parse_json_lines(source, data, wanted).noting(notes)
    return parse_delimited(source, data, wanted, separator, options.quotes).noting(notes)


def _read_parquet(source: str, stream: pa.NativeFile, wanted: Wanted) -> Columns:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream)
    if (count := file.metadata.num_rows) == 0:
        return no_rows(source, wanted)
    wanted.check_size(source, count)
    header = file.schema_arrow.names
    taken = {header[at] for places in wanted.locate(source, header).values() for at in places}
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    parts = (group.column(at) for group in groups for at in range(group.num_columns))
    size = sum(part.total_uncompressed_size for part in parts if part.path_in_schema in taken)
    check_memory(source, size, count)

    def column_at(place: int) -> pa.ChunkedArray:
        return file.read([header[place]])[header[:place].count(header[place])]

    return take_columns(source, header, column_at, np.arange(1, count + 1), wanted)


def _parse_json_lines(source: str, data: bytearray, wanted: Wanted) -> Columns:
    """Arrow's JSON reader would turn ids into dates or floats, and refuse `1` beside `"a"`."""
    names = list(dict.fromkeys((*wanted.required, *wanted.optional)))

    @cache
    def keys_for(keys: tuple[str, ...]) -> list[str | None]:
        """Each name as a record with these keys spells it."""
        spelled = {fold(key): key for key in keys}
        return [name if name in keys else spelled.get(fold(name)) for name in names]

    columns: list[list[Any]] = [[] for _ in names]
    layouts: dict[tuple[str, ...], int] = {}
    rows = []
    for row, record in _records(source, data):
        layouts.setdefault(layout := tuple(record), row)
        rows.append(row)
        for column, key in zip(columns, keys_for(layout), strict=True):
            column.append(record.get(key))
    if not rows:
        return no_rows(source, wanted)
    found = wanted.locate(source, list(dict.fromkeys(key for keys in layouts for key in keys)))
    for keys, row in layouts.items():
        if keys and not any(keys_for(keys)):
            raise InputError(
                f"{source}, row {row}: this has the keys {show(keys)}, and none of "
                f"{show(wanted.required)}; give every line the same keys"
            )
    header = list(found)
    return take_columns(
        source, header, lambda at: columns[names.index(header[at])], np.array(rows), wanted
    )


def _records(source: str, data: bytearray) -> Iterator[tuple[int, dict[Any, Any]]]:
    decode = json.JSONDecoder(parse_int=str, strict=False).decode
    for row, line in enumerate(io.BytesIO(data), start=1):
        if not (text := line.decode().lstrip("\ufeff").strip()):
            continue
        try:
            record = decode(text)
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise InputError(
                f"{source}, row {row}: each line must be one JSON object ({cause})"
            ) from None
        if not isinstance(record, dict):
            raise InputError(f"{source}, row {row}: each line must be one JSON object")
        yield row, record
