"""Fetches a data set's files, from a mirror folder or the network."""

import hashlib
import shutil
from collections.abc import Iterable
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from tqdm import tqdm

from straynode.errors import StraynodeError
from straynode.files import atomic
from straynode.graph.catalog import PINNED_HOST, Download

TIMEOUT_SECONDS = 30
CHUNK = 1 << 20


def retrieve(downloads: Iterable[Download], target: Path, mirror: Path | None) -> None:
    """Put each file at `target/<name>`, whole and checked, or not at all."""
    for download in downloads:
        with atomic(target / download.name) as scratch:
            if copy := mirrored(download, mirror):
                shutil.copyfile(copy, scratch)
            else:
                _fetch(download, scratch, mirror)
            _verify(download, scratch, origin=copy or download.url)


def mirrored(download: Download, mirror: Path | None) -> Path | None:
    """`<mirror>/<name>`, or for a pinned file `<mirror>/<owner>/<repo>/<commit>/<path>`."""
    if mirror is None:
        return None
    places = [mirror / download.name]
    if download.url.startswith(PINNED_HOST):
        places.append(mirror / download.url.removeprefix(PINNED_HOST))
    return next(filter(Path.is_file, places), None)


def _fetch(download: Download, path: Path, mirror: Path | None) -> None:
    try:
        with urlopen(download.url, timeout=TIMEOUT_SECONDS) as reply, path.open("wb") as file:
            size = reply.length
            with tqdm.wrapattr(reply, "read", total=size, desc=download.name, delay=1) as body:
                shutil.copyfileobj(body, file, CHUNK)
            # A sized read ends quietly when the connection drops.
            if size is not None and file.tell() != size:
                raise HTTPException(f"only {file.tell():,} of {size:,} bytes arrived")
    except (OSError, HTTPException) as error:
        place = f"{download.name} in a folder, and set `mirror` to that folder"
        raise StraynodeError(
            f"cannot download {download.name} from {download.url} "
            f"({' '.join(str(getattr(error, 'reason', error)).split())}): fetch it elsewhere "
            f"and save it as {place if mirror is None else mirror / download.name}"
        ) from None


def _verify(download: Download, path: Path, origin: Path | str) -> None:
    if download.sha256 is None:
        return
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != download.sha256:
        raise StraynodeError(
            f"{origin} is not the published {download.name}: its SHA-256 is {digest}, "
            f"not {download.sha256}"
        )
