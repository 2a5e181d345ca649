"""Writes tables for people, and never over one that holds labels which the project lacks."""

import shlex
from functools import partial
from pathlib import Path

import pandas as pd

from straynode.detect.spec import PUBLISHED
from straynode.errors import InputError
from straynode.fingerprint import hash_file
from straynode.graph.columns import MissingColumnError, counted
from straynode.privacy import as_private_as
from straynode.project import verdicts
from straynode.project.folder import Folder
from straynode.project.remarks import copy_remarks
from straynode.report.export import SUFFIXES, write_table
from straynode.store.published import give_up, is_as_published
from straynode.store.written import is_unedited, replace_own

FLAGS = "flags.csv"
# Where an edited table is copied before it is replaced. It may hold notes beside its labels.
EDITED = "edited"


def check_out(folder: Folder, path: Path) -> bool:
    """Refuse all but a table of straynode's with no label that the project lacks.

    Returns whether someone has edited it.
    """
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} must end in one of {', '.join(SUFFIXES)}")
    if path.resolve() in [(folder.path / name).resolve() for name in PUBLISHED]:
        raise InputError(f"`detect` writes {path}: choose another file")
    if not path.exists() or (path.is_file() and (not path.stat().st_size or is_unedited(path))):
        return False
    if not path.is_file() or is_unedited(path) is None or not _is_taken(folder, path):
        raise InputError(f"{path} exists, and is not as straynode left it: choose another file")
    return True


def write_out(folder: Folder, table: pd.DataFrame, path: Path) -> None:
    def make_way() -> None:
        if check_out(folder, path):
            _keep_a_copy(folder, path)

    with folder.privacy().kept_in(path):
        replace_own([path], partial(write_table, table), make_way)


def untaken_flags(folder: Folder) -> str | None:
    """A sentence on labels that were typed into flags.csv, and never given to `label`."""
    try:
        _are_flags_taken(folder)
    except InputError as error:
        return str(error)
    return None


def release_flags(folder: Folder) -> None:
    """Make way for a new flags.csv, if the project has all the labels typed into the old one."""
    if _are_flags_taken(folder):
        give_up(folder.path, FLAGS, _keep_a_copy(folder, folder.path / FLAGS))


def _are_flags_taken(folder: Folder) -> bool:
    path = folder.path / FLAGS
    return path.is_file() and not is_as_published(folder.path, FLAGS) and _is_taken(folder, path)


def _is_taken(folder: Folder, path: Path) -> bool:
    """Whether a file has labels. It is an error if the project lacks one of them."""
    state = folder.state()
    try:
        answers = verdicts.read_answers(path, state, {})
    except MissingColumnError:
        return False
    if untaken := verdicts.untaken(state, answers):
        command = shlex.join(["straynode", "label", str(folder.path), str(path)])
        raise InputError(
            f"{path} has {counted(len(untaken), 'label')} that the project lacks: run {command}"
        )
    return bool(answers)


def _keep_a_copy(folder: Folder, path: Path) -> str:
    """Returns the hash of the file as it was before the copy was made."""
    digest = hash_file(path)
    copy = folder.path / EDITED / f"{path.stem}-{digest[:8]}{path.suffix}"
    with as_private_as([path], copy):
        copy_remarks(path, copy)
    return digest
