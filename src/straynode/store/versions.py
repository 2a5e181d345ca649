"""A folder whose contents are replaced all at once, so that a kill leaves the old or the new.

The files lie in a subfolder that is named after their checksums, and never change. A JSON file
beside it, the pointer, describes them, and replacing that file is the switch. A pointer that names
no subfolder is of the first format, whose files lie beside it.
"""

import re
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from straynode.errors import InputError
from straynode.files import read_json, stamp, sync, sync_folder, write_json
from straynode.fingerprint import HEX_DIGITS, fingerprint, hash_file

Contents = TypeVar("Contents")
VERSION = "version-" + "[0-9a-f]" * HEX_DIGITS
UNFINISHED = "." + "[0-9a-f]" * 32 + ".version"
LOCK = ".versions.lock"
PLAIN_NAME = re.compile(r"\w[\w.+-]*")


@contextmanager
def new_version(pointer: Path, description: Mapping[str, Any]) -> Iterator[Path]:
    """Yield an empty folder, whose files become the current version once the block has succeeded.

    `pointer` then holds `description`, which must have a `format`, and the keys `files` and
    `checksums`. Earlier versions are removed.
    """
    folder = pointer.parent
    with switching(pointer):
        loose = _loose_files(pointer)
        scratch = folder / f".{uuid.uuid4().hex}.version"
        scratch.mkdir()
        yield scratch
        written = sorted(path for path in scratch.rglob("*") if path.is_file())
        checksums = {path.relative_to(scratch).as_posix(): hash_file(path) for path in written}
        version = f"version-{fingerprint(checksums)}"
        # One by one, as the current version may be this very one, and in use.
        for name in checksums:
            target = _within(folder / version, name)
            target.parent.mkdir(parents=True, exist_ok=True)
            sync(scratch / name)
            (scratch / name).replace(target)
            sync_folder(target.parent)
        # Listed, so that the next save removes them if this one is killed first.
        outdated = {"outdated": loose} if loose else {}
        record = {**description, "files": version, "checksums": checksums} | outdated
        write_json(scratch / pointer.name, record)
        (scratch / pointer.name).replace(pointer)
        sync_folder(folder)
        for name in loose:
            (folder / name).unlink(missing_ok=True)


def read_version(
    pointer: Path,
    read: Callable[[dict[str, Any], Path], Contents],
    accept: Callable[[dict[str, Any]], None] = lambda description: None,
) -> Contents:
    """`read(description, folder)` of the current version, once its checksums are found right.

    `accept` sees the description first, and may refuse it. Everything starts again if a writer
    switches meanwhile, so `read` must open each file that it needs. Damage is a `ValueError`, a
    `KeyError`, a `TypeError` or a `FileNotFoundError`.
    """
    while True:
        before = stamp(pointer)
        try:
            description = read_json(pointer)
            accept(description)
            checksums = {**description["checksums"]}
            folder = pointer.parent
            if "files" in description:
                folder = _within(folder, description["files"])
            paths = [_within(folder, name) for name in checksums]
            with ThreadPoolExecutor() as pool:
                matches = list(pool.map(_matches, paths, checksums.values()))
            if not all(matches):
                raise ValueError(
                    f"{list(checksums)[matches.index(False)]} has changed, or is missing"
                )
            contents = read(description, folder)
            # A reader may pass over a file that is optional, and that a writer has just removed.
            if stamp(pointer) == before or all((folder / name).exists() for name in checksums):
                return contents
        except Exception:
            if stamp(pointer) == before:
                raise


@contextmanager
def switching(pointer: Path) -> Iterator[None]:
    """Keep other writers out. Afterwards only the version that `pointer` names is left."""
    folder = pointer.parent
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / LOCK):
        try:
            yield
        finally:
            with suppress(InputError):  # nothing is known of a foreign pointer's versions
                current = _described(pointer).get("files")
                for path in [*folder.glob(VERSION), *folder.glob(UNFINISHED)]:
                    if path.name != current:
                        shutil.rmtree(path, ignore_errors=True)


def _described(pointer: Path) -> dict[str, Any]:
    if not pointer.exists():
        return {"checksums": {}}
    with suppress(ValueError, KeyError, TypeError, IsADirectoryError):
        description = read_json(pointer)
        if "format" in description and isinstance(description["checksums"], dict):
            return dict(description)
    raise InputError(
        f"{pointer} is not as straynode left it, and would be overwritten: "
        "move it away, or choose another folder"
    )


def _loose_files(pointer: Path) -> dict[str, str]:
    """The files of the first format that nobody has changed, with their checksums."""
    description = _described(pointer)
    listed = description.get("outdated", {}) if "files" in description else description["checksums"]
    return {
        name: checksum
        for name, checksum in listed.items()
        if PLAIN_NAME.fullmatch(name) and _matches(pointer.with_name(name), checksum)
    }


def _matches(path: Path, checksum: str) -> bool:
    return path.is_file() and hash_file(path) == checksum


def _within(folder: Path, name: str) -> Path:
    if not all(map(PLAIN_NAME.fullmatch, str(name).split("/"))):
        raise ValueError(f"{name!r} is not the name of a file within the folder")
    return folder / name
