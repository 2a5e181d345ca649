"""What straynode has written in a publication's folder, which is all that it may replace there."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from straynode.errors import InputError
from straynode.files import read_json, write_json
from straynode.fingerprint import HEX_DIGITS, hash_file
from straynode.store.plan import Artifact

MARKERS = "." + "[0-9a-f]" * HEX_DIGITS + ".json"
# No rule's output, so it outlives the marker that Snakemake deletes as a job starts or fails.
JOURNAL = ".written.json"
DAMAGED = (FileNotFoundError, ValueError, KeyError, TypeError)


def check_replaceable(publication: Artifact, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse before any work what `replacing` would refuse after it."""
    paths = [*publication.context["outputs"], *publication.context.get("pointers", [])]
    names = [Path(path).relative_to(publication.folder).as_posix() for path in paths]
    for path in [(publication.folder / name).absolute() for name in names]:
        if path.exists() and any(given and path.samefile(given) for given in inputs):
            raise InputError(f"{path} is an input, and would be overwritten: choose another folder")
    for path in _others(publication.folder, names, _written(publication.folder)):
        _refuse(path)


def withdraw_if_incomplete(publication: Artifact) -> None:
    """Have a folder published again if a file of it is gone that is no output of its rule."""
    with suppress(*DAMAGED):
        if not all(
            (publication.folder / name).exists()
            for name in read_json(publication.manifest)["outputs"]
        ):
            write_json(publication.folder / JOURNAL, sorted(_written(publication.folder)))
            publication.manifest.unlink()


@contextmanager
def replacing(folder: Path, outputs: Mapping[str, str]) -> Iterator[None]:
    """Make way for `outputs`, checksums by file name, which the block moves in.

    Meanwhile the journal lists both versions, so a kill leaves no file unaccounted for.
    """
    own = _written(folder) | set(outputs.items())
    for path in _others(folder, outputs, own):
        # On a failure Snakemake puts back the file as it was when the job began.
        if path.is_file():
            shutil.copy(path, copy := path.with_stem(f"{path.stem}-{hash_file(path)[:8]}"))
            _refuse(path, f" (its last state is in {copy.name})")
        _refuse(path)
    write_json(folder / JOURNAL, sorted(own))
    for marker in folder.glob(MARKERS):
        marker.unlink()
    yield
    # Only now: until its successor is in place, a reader may be sent to an old file.
    for name in {name for name, _ in own} - outputs.keys():
        if _is_own(folder, name, own) and ".." not in Path(name).parts and not Path(name).anchor:
            (folder / name).unlink()
    write_json(folder / JOURNAL, sorted(outputs.items()))


def amend(folder: Path, drafts: Path) -> None:
    """Move the files of `drafts` over a publication's. The next run publishes it afresh."""
    changes = {path.name: hash_file(path) for path in drafts.iterdir()}
    own = _written(folder)
    kept = {name: hash_file(folder / name) for name, _ in own if _is_own(folder, name, own)}
    with replacing(folder, kept | changes):
        for name in changes:
            (drafts / name).replace(folder / name)


def give_up(folder: Path, name: str, checksum: str) -> None:
    """Let a run replace a file that someone has edited, as long as it has this checksum."""
    write_json(folder / JOURNAL, sorted(_written(folder) | {(name, checksum)}))


def is_as_published(folder: Path, name: str) -> bool:
    return _is_own(folder, name, _written(folder))


def _written(folder: Path) -> set[tuple[str, str]]:
    """File names with their checksums. A damaged record vouches for no file."""
    written: set[tuple[str, str]] = set()
    with suppress(*DAMAGED):
        written |= {(name, checksum) for name, checksum in read_json(folder / JOURNAL)}
    for marker in folder.glob(MARKERS):
        with suppress(*DAMAGED):
            written |= {**read_json(marker)["outputs"]}.items()
    return written


def _is_own(folder: Path, name: str, own: set[tuple[str, str]]) -> bool:
    return (folder / name).is_file() and (name, hash_file(folder / name)) in own


def _others(folder: Path, names: Iterable[str], own: set[tuple[str, str]]) -> Iterator[Path]:
    present = (name for name in names if (folder / name).exists())
    return (folder / name for name in present if not _is_own(folder, name, own))


def _refuse(path: Path, remark: str = "") -> NoReturn:
    raise InputError(
        f"{path.absolute()} is not as straynode left it, and would be overwritten: "
        f"move it away or delete it{remark}"
    )
