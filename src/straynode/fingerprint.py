"""Hashes of values, files and local models. They never depend on a path or a timestamp."""

import hashlib
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

HEX_DIGITS = 24
REMEMBER_FROM_BYTES = 1 << 20
# A file changed within a clock tick of being hashed could change again with the same stamp.
SETTLED_NANOSECONDS = 2 * 10**9


def fingerprint(value: Any) -> str:
    return hash_bytes(json.dumps(value, sort_keys=True).encode())


def hash_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:HEX_DIGITS]


def own_cache() -> Path:
    """The user's folder for what only saves time, and holds none of their data."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "straynode"


def hash_file(path: Path) -> str:
    """Hash a file's bytes. A big file's hash is remembered until its inode changes in any way."""
    status = path.stat()
    if status.st_size < REMEMBER_FROM_BYTES:
        return hash_bytes(path.read_bytes())
    stamp = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    memo = own_cache() / "hashes" / fingerprint([str(path.resolve()), stamp])
    with suppress(OSError):
        if len(remembered := memo.read_text()) == HEX_DIGITS:
            return remembered
    settled = time.time_ns() - status.st_ctime_ns > SETTLED_NANOSECONDS
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:HEX_DIGITS]
    if settled:
        with suppress(OSError):  # a read-only home costs time, not correctness
            memo.parent.mkdir(parents=True, exist_ok=True)
            memo.write_text(digest)
    return digest


def model_identity(model: str) -> str:
    """A hub model's name, or the hash of a model folder's files."""
    if not Path(model).is_dir():
        return model
    files = model_files(model)
    return fingerprint({path.relative_to(model).as_posix(): hash_file(path) for path in files})


def model_files(model: str) -> list[Path]:
    """The files of a model folder. A hub model has none.

    Only a sentence-transformers model reads its subfolders; another's are such as checkpoints.
    """
    paths = []
    for parent, folders, names in os.walk(model, followlinks=True):
        nested = Path(model, "modules.json").is_file()
        folders[:] = [name for name in folders if nested and name[0] != "."]
        paths += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(path for path in paths if path.is_file())
