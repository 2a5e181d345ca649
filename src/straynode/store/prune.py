"""Takes stock of a store, and removes what no plan reaches."""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import Timeout

from straynode.fingerprint import HEX_DIGITS
from straynode.store.locks import artifact_lock
from straynode.store.plan import MANIFEST

KEY = re.compile(f"[0-9a-f]{{{HEX_DIGITS}}}")


@dataclass(frozen=True)
class Stored:
    """An artifact's folder. One without a manifest is being built, or its job was killed."""

    folder: Path
    size: int
    complete: bool

    @property
    def stage(self) -> str:
        return self.folder.parent.name


def take_stock(store: Path, stages: Collection[str]) -> Iterator[Stored]:
    """Only folders that a job made count, so a cache or other files within the store are safe."""
    for folder in sorted(store.glob("*/*")):
        if KEY.fullmatch(folder.name) and folder.is_dir() and not folder.is_symlink():
            if not os.access(folder, os.R_OK | os.X_OK):  # made from a colleague's private files
                continue
            complete = (folder / MANIFEST).exists()
            if complete or folder.parent.name in stages:
                yield Stored(folder, size_of(folder), complete)


def size_of(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        try:
            total += path.stat().st_size if path.is_file() else 0
        except FileNotFoundError:  # a running job has moved it
            continue
    return total


def remove(item: Stored) -> bool:
    """False if a job is at work on it, or has finished it since stock was taken."""
    manifest = item.folder / MANIFEST
    try:
        with artifact_lock(item.folder).acquire(timeout=0):
            if manifest.exists() and not item.complete:
                return False
            manifest.unlink(missing_ok=True)  # first, so that half an artifact is none
            shutil.rmtree(item.folder)
    except Timeout:
        return False
    return True
