"""Reads the wanted columns of a CSV, TSV, JSON Lines, Parquet or Excel file, gzipped or not."""

import io
import json
from pathlib import Path

import numpy as np
import pyarrow as pa

from straynode.errors import InputError
from straynode.graph.columns import Columns, Wanted, no_rows, one_line, take_columns
from straynode.graph.delimited import parse_delimited
from straynode.graph.limits import check_bytes
from straynode.graph.spec import TableOptions
from straynode.graph.workbooks import read_workbook

SEPARATOR_OF = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
JSON_LINES = (".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm")
CHUNK = 1 << 20


def read_columns(path: Path, wanted: Wanted, options: TableOptions) -> Columns:
    source = str(path)
    if not path.is_file():
        state = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path.absolute()} {state}")
    gzipped = path.suffix.lower() == ".gz"
    suffix = Path(path.stem if gzipped else path).suffix.lower()
    if suffix not in (*SEPARATOR_OF, *JSON_LINES, *PARQUET, *WORKBOOKS):
        raise InputError(
            f"{source} must be a table named .csv, .tsv, .jsonl, .parquet or .xlsx, plus .gz or not"
        )
    if (size := path.stat().st_size) == 0:
        return no_rows(source, wanted)
    check_bytes(source, size)
    try:
        with pa.input_stream(path.absolute(), compression="gzip" if gzipped else None) as stream:
            if suffix in PARQUET:
                return _read_parquet(source, _seekable(source, stream), wanted)
            if suffix in WORKBOOKS:
                return read_workbook(source, _seekable(source, stream), wanted)
            data = _read_text(source, stream, options.encoding)
        if suffix in JSON_LINES:
            return _parse_json_lines(source, data, wanted)
        return parse_delimited(source, data, wanted, SEPARATOR_OF[suffix], options.quotes)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{source} cannot be read: {one_line(error)}") from None


def _seekable(source: str, stream: pa.NativeFile) -> pa.NativeFile:
    if stream.seekable():
        return stream
    unpacked = bytearray()
    while chunk := stream.read(CHUNK):
        unpacked += chunk
        check_bytes(source, len(unpacked))
    return pa.BufferReader(unpacked)


def _read_text(source: str, stream: pa.NativeFile, encoding: str) -> bytearray:
    """The file as UTF-8, with no byte-order mark and a line feed after every line."""
    data = bytearray()
    # A byte that does not decode becomes a surrogate, whose place in the text gives its line.
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
    try:
        while chunk := text.read(CHUNK):
            data += (chunk if data else chunk.lstrip("\ufeff")).encode()
            check_bytes(source, len(data))
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeEncodeError) else ""
        line = data.count(b"\n") + before.count("\n") + 1
        raise InputError(
            f"{source}, line {line}: this is not {encoding} text; save the file as UTF-8, or set "
            "the option `encoding` (Excel writes cp1252 for CSV, and utf-16 for Unicode Text)"
        ) from None
    if not data.endswith(b"\n"):
        data += b"\n"
    return data


def _read_parquet(source: str, stream: pa.NativeFile, wanted: Wanted) -> Columns:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream)
    if (count := file.metadata.num_rows) == 0:
        return no_rows(source, wanted)
    wanted.check_size(source, count)
    header = file.schema_arrow.names
    rows = np.arange(1, count + 1)
    return take_columns(source, header, lambda at: file.read([header[at]])[0], rows, wanted)


def _parse_json_lines(source: str, data: bytearray, wanted: Wanted) -> Columns:
    """Arrow's JSON reader would turn ids into dates or floats, and refuse `1` beside `"a"`."""
    wanted.check_size(source, data.count(b"\n"))
    decode = json.JSONDecoder(parse_int=str, strict=False).decode
    records, rows = [], []
    for row, line in enumerate(io.BytesIO(data), start=1):
        if line.isspace():
            continue
        try:
            record = decode(line.decode())
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply")
            raise InputError(
                f"{source}, row {row}: each line must be one JSON object ({cause})"
            ) from None
        if not isinstance(record, dict):
            raise InputError(f"{source}, row {row}: each line must be one JSON object")
        records.append(record)
        rows.append(row)
    if not records:
        return no_rows(source, wanted)
    header = list(dict.fromkeys(key for record in records for key in record))
    return take_columns(
        source,
        header,
        lambda at: [record.get(header[at]) for record in records],
        np.array(rows),
        wanted,
    )
