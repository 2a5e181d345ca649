"""`straynode store`: the store's size, and pruning it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from straynode.cli.console import print_table
from straynode.cli.main import Parser
from straynode.cli.working_directory import add_options, config_settings, load_workflow
from straynode.config import parse_config
from straynode.errors import InputError
from straynode.store.locks import claim_working_directory
from straynode.store.prune import Stored, remove, size_of, take_stock
from straynode.workflow.location import workflow_root

DESCRIPTION = """Show the size of the store and the caches. With configs, also list the artifacts
that none of them reaches, by any target, and what killed jobs left. Nothing is deleted without
--prune, and LLM replies and embeddings never are."""


def main(arguments: list[str]) -> None:
    parser = Parser("store", DESCRIPTION)
    add_options(parser, "a config whose artifacts to keep; give every one that you use")
    parser.add_argument("--prune", action="store_true", help="delete what is listed")
    asked = parser.parse_args(arguments)
    if asked.prune and not asked.configfile:
        raise InputError("--prune needs --configfile, for every config whose artifacts to keep")
    merged = [config_settings(files, asked.config) for files in asked.configfile or [[]]]
    several = [file for files in asked.configfile if len(files) > 1 for file in files]
    single = [config_settings([file], asked.config) for file in several]
    os.chdir(asked.directory or ".")
    config = parse_config(merged[0].overwrite_config)
    stages = {path.stem for path in (workflow_root() / "scripts").glob("*.py")}
    stock = list(take_stock(config.store, stages))
    unused = []
    if asked.configfile:
        keys = {key for values in merged for key in _reached(values)}
        # Files named together are merged, as in a run, but each may also be a config of its own.
        for values in single:
            with suppress(InputError):
                keys |= _reached(values)
        unused = [item for item in stock if not item.complete or item.folder.name not in keys]

    for item in unused:
        print(f"{item.folder}  {_size([item])}{'' if item.complete else '  unfinished'}")
    rows = list(_rows(stock, unused))
    print_table(rows if asked.configfile else [row[:3] for row in rows], left=1)
    for name in ("replies", "embeddings"):
        print(f"{config.cache / name}: {size_of(config.cache / name) / 1e6:,.1f} MB, never pruned")
    if asked.prune:
        with claim_working_directory():
            removed = list(filter(remove, unused))
        print(f"Deleted {len(removed):,} folders, {_size(removed)}.")
        if busy := len(unused) - len(removed):
            print(f"Left {busy:,} that jobs are at work on.")
    elif unused:
        print("Add --prune to delete the folders listed.")


def _reached(settings: Any) -> set[str]:
    return {artifact.key for artifact in load_workflow(settings).everything()}


def _rows(stock: list[Stored], unused: list[Stored]) -> Iterator[tuple[str, ...]]:
    yield "Stage", "Artifacts", "Size", "Unused", "Their size"
    for stage in [*dict.fromkeys(item.stage for item in stock), "Total"]:
        every, spare = (
            [i for i in items if stage in (i.stage, "Total")] for items in (stock, unused)
        )
        yield stage, f"{len(every):,}", _size(every), f"{len(spare):,}", _size(spare)


def _size(items: Sequence[Stored]) -> str:
    return f"{sum(item.size for item in items) / 1e6:,.1f} MB"
