"""Single files that may be replaced only while they are as straynode wrote them.

A hidden file beside each holds its checksum, so that an edit shows in any format.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from straynode.files import read_json, write_json
from straynode.fingerprint import hash_file


def is_unedited(path: Path) -> bool | None:
    """None if there is no record of the file."""
    with suppress(FileNotFoundError, ValueError, TypeError):
        return hash_file(path) in read_json(_record(path))
    return None


def replace_own(
    paths: list[Path], write: Callable[[Path], None], check: Callable[[], None]
) -> None:
    """`write` makes each new file elsewhere. At the last moment, `check` may refuse the old ones.

    `paths` lie in one folder.
    """
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".part", ".", paths[0].parent) as scratch:
        drafts = {path: Path(scratch, path.name) for path in paths}
        for draft in drafts.values():
            write(draft)
        check()
        # Both versions meanwhile, so that a kill leaves no file unaccounted for.
        both = {
            path: [hash_file(at) for at in (drafts[path], path) if at.exists()] for path in paths
        }
        for path in paths:
            write_json(_record(path), both[path])
        for path in paths:
            drafts[path].replace(path)
            write_json(_record(path), both[path][:1])


def _record(path: Path) -> Path:
    return path.with_name(f".{path.name}.written")
