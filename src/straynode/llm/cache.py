"""Replies on disk, one checksummed file each, so that runs can share them without a database."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from re import fullmatch
from typing import Any

from filelock import BaseFileLock, FileLock

from straynode.errors import InputError, StraynodeError
from straynode.files import atomic, write_text
from straynode.fingerprint import HEX_DIGITS, fingerprint
from straynode.llm.prices import Tokens

FORMAT = 1


@dataclass(frozen=True)
class Entry:
    """A reply, or None and the `problem` that kept the request from getting one."""

    reply: dict[str, Any] | None
    tokens: Tokens
    seconds: float = 0.0
    problem: str | None = None


class ReplyCache:
    def __init__(self, cache: Path) -> None:
        self.folder = cache / "replies"

    def get(self, key: str) -> Entry | None:
        """A damaged entry counts as missing."""
        try:
            found = _decode(self._path(key).read_bytes())
        except FileNotFoundError:
            return None
        return found[1] if found and found[0] == key else None

    def put(self, key: str, entry: Entry) -> None:
        write_text(self._path(key), _encode(key, entry))

    def items(self) -> Iterator[tuple[str, Entry]]:
        for path in sorted(self.folder.glob("??/*.json")):
            if entry := self.get(path.stem):
                yield path.stem, entry

    def claim(self, key: str) -> BaseFileLock:
        """Held while a request is paid for. Keys share 4,096 locks, to bound the files."""
        return FileLock(self.folder / "locks" / key[:3])

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"


def export_replies(cache: Path, file: Path) -> int:
    """Write every intact reply to one gzipped JSON Lines file, and return their number."""
    lines = [_encode(key, entry) for key, entry in ReplyCache(cache).items()]
    if not lines:
        raise InputError(f"{cache} holds no replies")
    with atomic(file) as scratch:
        scratch.write_bytes(gzip.compress("".join(lines).encode(), mtime=0))
    return len(lines)


def import_replies(cache: Path, file: Path) -> int:
    """Add the exported replies that the cache lacks, and return their number.

    Replies already there are kept: they were paid for, and stored results rest on them.
    """
    try:
        lines = gzip.decompress(file.read_bytes()).splitlines()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read exported replies from {file}: {error}") from error
    entries = [found for line in lines if (found := _decode(line))]
    if not entries or len(entries) < len(lines):
        raise InputError(f"{file} is damaged, or is not an export of replies")
    replies = ReplyCache(cache)
    added = 0
    for key, entry in entries:
        held = replies.get(key)
        if held is None or (held.reply is None and entry.reply is not None):
            replies.put(key, entry)
            added += 1
    return added


def _encode(key: str, entry: Entry) -> str:
    record = {"format": FORMAT, "key": key, "entry": asdict(entry)}
    return json.dumps(record | {"checksum": fingerprint(record)}) + "\n"


def _decode(line: bytes) -> tuple[str, Entry] | None:
    try:
        record = dict(json.loads(line))
        if record.pop("checksum") != fingerprint(record):
            return None
        if record["format"] != FORMAT:  # not a miss, which would pay again and overwrite it
            raise StraynodeError("a cached reply was written by a newer straynode: upgrade")
        entry = Entry(**record["entry"] | {"tokens": Tokens(**record["entry"]["tokens"])})
        is_key = fullmatch(f"[0-9a-f]{{{HEX_DIGITS}}}", record["key"])  # it becomes a path
    except (ValueError, TypeError, KeyError):
        return None
    return (record["key"], entry) if is_key else None
