"""Locks that end with their process, so that a killed run blocks no later one."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from straynode.errors import StraynodeError

LOCAL = Path(".snakemake", "straynode")


def claim_working_directory(folder: Path = Path()) -> BaseFileLock:
    """Held until it is released or dropped."""
    lock = FileLock(folder / LOCAL / "run.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise StraynodeError(f"another run is at work in {folder.absolute()}") from None
    return lock


def artifact_lock(folder: Path) -> BaseFileLock:
    """Held by the job that is building `folder`."""
    return FileLock(folder.with_name(f".{folder.name}.lock"))


def publication_lock() -> BaseFileLock:
    return FileLock(LOCAL / "publish.lock")


@contextmanager
def waiting_for(lock: BaseFileLock) -> Iterator[None]:
    try:
        held = lock.acquire(timeout=0)
    except Timeout:
        print(f"Waiting for the job that holds {lock.lock_file}", file=sys.stderr)
        held = lock.acquire()
    with held:
        yield
