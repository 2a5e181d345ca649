"""Atomic writes, and the pickle-free formats that artifacts and caches use."""

import json
import mmap
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from straynode.privacy import make_folder

Arrays = dict[str, np.ndarray]
# Matches what is being written, or was when its writer was killed.
SCRATCH = "." + "[0-9a-f]" * 32 + ".part"
# A file of this size is mapped into memory, so that only the parts that are used get read.
MAPPED_FROM = 32 << 20
ROWS_KEPT_MAPPED = 128


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once the block has succeeded."""
    make_folder(path.parent)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        sync(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Flush a file to disk. Network file systems report a full disk only now."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make the renames in a folder outlast a power cut, on the systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def stamp(path: Path) -> tuple[int, ...] | None:
    """It differs once the file has been written to or replaced."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    """Without `indent`, Python takes its much faster encoder."""
    write_text(path, json.dumps(value, indent=indent, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    # safetensors writes the raw buffer, so a transposed view would come back scrambled.
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with atomic(path) as scratch:
        scratch.touch()
        shared_mode = scratch.stat().st_mode
        safetensors.numpy.save_file(packed, scratch)
        scratch.chmod(shared_mode)  # safetensors ignores the umask, which locks colleagues out


def read_arrays(path: Path) -> Arrays:
    if path.stat().st_size < MAPPED_FROM:
        return safetensors.numpy.load_file(path)
    arrays = {}
    # safetensors checks the file, but can only copy from it. The arrays follow its header in turn.
    with safetensors.safe_open(path, "numpy") as file:
        data = mapped(path)
        start = 8 + int.from_bytes(data[:8], "little")
        for name in file.offset_keys():
            part = file.get_slice(name)
            arrays[name] = np.ndarray(part.get_shape(), _dtype(part.get_dtype()), data, start)
            start += arrays[name].nbytes
    return arrays


def mapped(path: Path) -> mmap.mmap:
    """It outlasts the file's removal or replacement, and nothing written to it reaches the file."""
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)


def rows_of(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`array[rows]`. Each row of a mapped file may bring megabytes with it, which are let go of."""
    if not isinstance(data := array.base, mmap.mmap) or len(rows) <= ROWS_KEPT_MAPPED:
        return array[rows]
    found = np.empty((len(rows), *array.shape[1:]), array.dtype)
    for some in np.array_split(np.argsort(rows), len(rows) // ROWS_KEPT_MAPPED + 1):
        found[some] = array[rows[some]]
        data.madvise(mmap.MADV_DONTNEED)
    return found


def _dtype(name: str) -> np.dtype:
    """Of a safetensors name, such as F32 or U8."""
    return np.dtype(bool if name == "BOOL" else f"<{name[0].lower()}{int(name[1:]) // 8}")
