"""Clears a folder that `straynode detect` has just finished in of what earlier inputs left there.

Paid LLM replies stay. So does everything in a store or a cache that lies outside the folder, and
whatever another config has put in the store.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache as remembered
from pathlib import Path

from straynode.config import Config
from straynode.encode.forget import digests_in, forget_vectors, uses
from straynode.files import SCRATCH, read_json
from straynode.store.locks import claim_working_directory
from straynode.store.plan import MANIFEST
from straynode.store.prune import KEY, Stored, remove, take_stock
from straynode.store.published import DAMAGED, MARKERS
from straynode.store.runner import SPARE_MANIFEST
from straynode.workflow.location import workflow_root


@dataclass(frozen=True)
class Origin:
    """What a manifest says: the data set that an artifact is for, and its inputs' keys."""

    dataset: str
    inputs: list[str]


def own_places(folder: Path, config: Config, name: str) -> list[Path]:
    """The `store` or the `cache`, where it is now and where it is by default, if in `folder`."""
    places = dict.fromkeys([(folder / getattr(config, name)).resolve(), (folder / name).resolve()])
    return [place for place in places if folder.resolve() in place.parents]


def tidy(folder: Path, config: Config, dataset: str) -> None:
    stores = own_places(folder, config, "store")
    stages = {path.stem for path in (workflow_root() / "scripts").glob("*.py")}
    with claim_working_directory(folder):
        stock = [
            item
            for store in {(folder / config.store).resolve(), *stores}
            for item in take_stock(store, stages)
        ]
        outdated = _outdated(stock, folder, dataset)
        # Vectors first: after a kill, the artifacts still tell which texts are to go.
        for cache in own_places(folder, config, "cache"):
            _forget(cache, outdated, set(stock) - outdated)
        for item in stock:
            if item.folder.parents[1] in stores and (item in outdated or not _origin(item.folder)):
                remove(item)
        # An error in a log may quote a text.
        kept = {item.folder.name for item in stock if item not in outdated and item.complete}
        logs = (log for stage in stages for log in (folder / "logs" / stage).glob("*.log"))
        _delete(log for log in logs if KEY.fullmatch(log.stem) and log.stem not in kept)
        _delete(sorted(folder.glob(".snakemake/log/*.snakemake.log"))[:-1])
        _delete([folder / ".snakemake" / "backups", *filter(Path.is_dir, folder.glob(SCRATCH))])


def _forget(cache: Path, outdated: set[Stored], others: set[Stored]) -> None:
    """Drop the vectors that only outdated, unfinished or deleted artifacts have used."""
    keys, notes = {item.folder.name for item in others if item.complete}, uses(cache)
    dead = {note for note, key in notes.items() if key not in keys}
    if outdated or dead:
        wanted = digests_in(notes.keys() - dead, _texts(item for item in others if item.complete))
        forget_vectors(digests_in(dead, _texts(outdated)) - wanted, cache)
        _delete(dead)


def _outdated(stock: list[Stored], folder: Path, dataset: str) -> set[Stored]:
    """What rests on files of the data set other than those behind the results in `folder`.

    Other methods' and rates' artifacts for the present files are worth keeping.
    """
    stages = {item.folder.name: item.stage for item in stock}
    origins = {item.folder.name: found for item in stock if (found := _origin(item.folder))}
    current: set[str] = set()
    published = filter(None, map(_read_origin, folder.glob(MARKERS)))
    if not (waiting := {key for origin in published for key in origin.inputs}):
        return set()
    while waiting:
        current.add(key := waiting.pop())
        waiting |= set(origins[key].inputs if key in origins else []) - current

    @remembered
    def is_outdated(key: str) -> bool:
        if key in current:
            return False
        if key not in origins:
            return True
        return stages[key].startswith("read_") or any(map(is_outdated, origins[key].inputs))

    ours = {key for key, origin in origins.items() if origin.dataset == dataset}
    return {item for item in stock if item.folder.name in ours and is_outdated(item.folder.name)}


def _origin(artifact: Path) -> Origin | None:
    """None for what a killed job left."""
    return _read_origin(artifact / MANIFEST) or _read_origin(artifact / SPARE_MANIFEST)


def _read_origin(manifest: Path) -> Origin | None:
    with suppress(*DAMAGED, PermissionError):
        record = read_json(manifest)
        return Origin(record["about"].partition(",")[0], [*record["recipe"]["inputs"].values()])
    return None


def _texts(artifacts: Iterable[Stored]) -> Iterator[str]:
    """Those that may have been embedded without a note, as from Python."""
    for item in artifacts:
        with suppress(*DAMAGED, PermissionError):
            yield from read_json(item.folder / "nodes.json")["texts"]
        with suppress(*DAMAGED, PermissionError):
            yield from (row["text"] for row in read_json(item.folder / "outliers.json"))


def _delete(paths: Iterable[Path]) -> None:
    for path in list(paths):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
