"""Opens a working directory and its config as Snakemake would."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from straynode.config import merge
from straynode.errors import InputError
from straynode.workflow.location import workflow_root


def add_options(parser: ArgumentParser, configfile: str = "as for `straynode run`") -> None:
    add = parser.add_argument
    files: dict[str, Any] = {"type": Path, "nargs": "+", "metavar": "FILE", "default": []}
    add("--configfile", "--configfiles", action="append", help=configfile, **files)
    add("--config", "-C", nargs="+", default=[], metavar="KEY=VALUE", help="single settings")
    add("--directory", "-d", type=Path, metavar="DIR", help="the working directory")


def read_config(files: Sequence[Path], settings: Sequence[str]) -> dict[str, Any]:
    """The files merged in order, or else the example, with `--config` on top."""
    if absent := [path for path in files if not path.exists()]:
        raise InputError(f"there is no config file {absent[0]}; targets go before --configfile")
    layers = [read_config_file(path) for path in files or [workflow_root() / "config/config.yaml"]]
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--config takes KEY=VALUE, not {setting!r}; targets go before it")
        layers.append({key: _parsed(text, f"--config {key}")})
    return reduce(merge, layers)


def read_config_file(path: Path) -> dict[str, Any]:
    values = _parsed(path.read_bytes(), path) or {}
    if not isinstance(values, dict):
        raise InputError(f"{path} must hold a map of config keys")
    return values


def enter(asked: Namespace) -> dict[str, Any]:
    """Change to the working directory, and return its config. The last --configfile counts."""
    values = read_config(asked.configfile[-1] if asked.configfile else [], asked.config)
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


def _parsed(text: str | bytes, origin: object) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from error
