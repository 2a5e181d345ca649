"""Opens a working directory and its config as Snakemake would."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from straynode.config import merge
from straynode.errors import InputError
from straynode.workflow.config_files import parse_yaml, read_config_file
from straynode.workflow.location import workflow_root


def add_options(parser: ArgumentParser, configfile: str = "as for `straynode run`") -> None:
    add = parser.add_argument
    files: dict[str, Any] = {"type": Path, "nargs": "+", "metavar": "FILE", "default": []}
    add("--configfile", "--configfiles", action="append", help=configfile, **files)
    add("--config", "-C", nargs="*", default=[], metavar="KEY=VALUE", help="single settings")
    add("--directory", "-d", type=Path, metavar="DIR", help="the working directory")


def read_config(files: Sequence[Path], settings: Sequence[str]) -> dict[str, Any]:
    """The files merged in order, or else the example, with `--config` on top."""
    if absent := [path for path in files if not path.exists()]:
        path = absent[0].absolute()
        raise InputError(f"there is no config file {path}; targets go before --configfile")
    layers = [read_config_file(path) for path in files or [workflow_root() / "config/config.yaml"]]
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--config takes KEY=VALUE, not {setting!r}; targets go before it")
        if "." in key:
            section, *inner = key.split(".")
            nested = "".join(f"{{{part}: " for part in inner) + text + "}" * len(inner)
            raise InputError(f"--config takes no dotted key: write --config '{section}={nested}'")
        layers.append({key: parse_yaml(text, f"--config {key}")})
    return reduce(merge, layers)


def config_of(asked: Namespace) -> dict[str, Any]:
    """The last --configfile counts."""
    return read_config(asked.configfile[-1] if asked.configfile else [], asked.config)


def enter(asked: Namespace) -> dict[str, Any]:
    """Change to the working directory, and return its config."""
    values = config_of(asked)
    os.chdir(asked.directory or ".")
    return values


def print_table(rows: Sequence[Sequence[str]], left: int) -> None:
    """The first `left` columns are aligned left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = [
            cell.ljust(width) if index < left else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        print("  ".join(cells).rstrip())
