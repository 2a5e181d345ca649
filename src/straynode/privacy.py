"""Keeps what is written from an input no more readable than that input."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import reduce
from itertools import takewhile
from operator import or_
from pathlib import Path
from threading import Lock
from typing import Self

GROUP, OTHERS = stat.S_IRWXG, stat.S_IRWXO
# The process's own umask, then what each open block adds to it. Threads share all of them.
_MASKS: list[int] = []
_CHANGING = Lock()


def as_private_as(inputs: Iterable[Path | None], *outputs: Path) -> AbstractContextManager[None]:
    """In this block, no file is made that someone could read who cannot read each of `inputs`.

    That holds for child processes too. `outputs`, files or whole folders, lose such permissions
    if they have them already.
    """
    return Privacy.of(inputs).kept_in(*outputs)


def usual_umask() -> int:
    """The umask outside any such block. With no block open it is -1, which `Popen` leaves be."""
    with _CHANGING:
        return _MASKS[0] if _MASKS else -1


def make_folder(folder: Path) -> None:
    """With the usual permissions, so that one private file shuts nobody out of a shared cache."""
    missing = list(takewhile(lambda path: not path.exists(), (folder, *folder.parents)))
    folder.mkdir(parents=True, exist_ok=True)
    if (umask := usual_umask()) >= 0:
        for path in missing:
            with suppress(PermissionError):  # a colleague has just made it
                path.chmod(stat.S_IMODE(path.stat().st_mode) | 0o777 & ~umask)


@dataclass(frozen=True)
class Gate:
    """A file, or a folder on the way to it, that is shut to others. `group` may pass, if any."""

    path: Path
    group: int | None


@dataclass(frozen=True)
class Privacy:
    """Who could read some files at the time when they were read."""

    gates: tuple[Gate, ...] = ()

    @classmethod
    def of(cls, inputs: Iterable[object]) -> Self:
        """Whatever is not the path of a file is passed over."""
        paths = (Path(path) for path in inputs if isinstance(path, str | os.PathLike))
        files = [path.resolve() for path in paths if path.is_file()]
        gates = (_gate(path) for file in files for path in (file, *file.parents))
        return cls(tuple(filter(None, gates)))

    @contextmanager
    def kept_in(self, *outputs: Path) -> Iterator[None]:
        self.restrict(*outputs)
        try:
            with self.for_new_files(*outputs):
                yield
        finally:
            self.restrict(*outputs)  # a folder's default access list overrides the umask

    def for_new_files(self, *places: Path | None) -> AbstractContextManager[None]:
        """Like `kept_in`, for a cache or the like, whose other files are not these inputs'."""
        return _umask(reduce(or_, map(self._withheld, filter(None, places)), 0))

    def restrict(self, *outputs: Path) -> None:
        """Take permissions away from files and whole folders. None is ever added."""
        for output in outputs:
            if gates := self._gates_for(output):
                within = (path for path in output.rglob("*") if not path.is_symlink())
                for path in (output, *within):
                    # It may be gone by now, or be a colleague's.
                    with suppress(FileNotFoundError, PermissionError):
                        status = path.stat()
                        if excess := status.st_mode & _mask(gates, _group_of(path)):
                            path.chmod(stat.S_IMODE(status.st_mode) & ~excess)

    def _gates_for(self, output: Path) -> list[Gate]:
        """A shut folder that holds the output too guards both alike."""
        return [gate for gate in self.gates if gate.path not in output.resolve().parents]

    def _withheld(self, output: Path) -> int:
        if not (gates := self._gates_for(output)):
            return 0
        place = output.resolve()
        folder = next(path for path in (place, *place.parents) if path.is_dir())
        # A new file gets its folder's group or its maker's, as the system has it.
        groups = {_group_of(folder)}
        if not folder.stat().st_mode & stat.S_ISGID:
            groups.add(os.getegid())
        return _mask(gates, groups.pop() if len(groups) == 1 else None)


def _gate(path: Path) -> Gate | None:
    mode = path.stat().st_mode
    others, group = (stat.S_IXOTH, stat.S_IXGRP) if path.is_dir() else (stat.S_IROTH, stat.S_IRGRP)
    if mode & others and mode & group:
        return None
    return Gate(path, _group_of(path) if mode & group else None)


def _group_of(path: Path) -> int | None:
    """None if an access list makes the group's permissions stand for other users' too."""
    with suppress(AttributeError, OSError):
        if "system.posix_acl_access" in os.listxattr(path):
            return None
    return path.stat().st_gid


def _mask(gates: list[Gate], group: int | None) -> int:
    admitted = group is not None and all(gate.group == group for gate in gates)
    return OTHERS if admitted else OTHERS | GROUP


@contextmanager
def _umask(mask: int) -> Iterator[None]:
    if not mask:
        yield
        return
    with _CHANGING:
        present = os.umask(GROUP | OTHERS)
        _MASKS.extend([mask] if _MASKS else [present, mask])
        os.umask(present | mask)
    try:
        yield
    finally:
        with _CHANGING:
            del _MASKS[_MASKS.index(mask, 1)]
            os.umask(reduce(or_, _MASKS))
            if len(_MASKS) == 1:
                _MASKS.clear()
