"""What the commands that work on a project share."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from straynode.cli import options

if TYPE_CHECKING:
    from straynode.project.project import Project

TABLES = "a .csv, .tsv, .xlsx or .parquet file"


def add_folder(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder that `detect` wrote")


def add_detector_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", metavar="MODULE", help="the plug-in that `detect` used, which is then run")
    add("--encoder", type=options.model, metavar="FOLDER", help="where a local encoder is now")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError(f"{text} is not 1 or more")
    return int(text)


def open_project(asked: Namespace, *, mention_flags: bool = True) -> "Project":
    from straynode.detect.origin import built_in_methods
    from straynode.project.outputs import untaken_flags
    from straynode.project.project import Project

    # Only then, or the folder could supply a library that is looked for and not installed.
    if asked.method and asked.method not in built_in_methods():
        sys.path.append(str(Path.cwd()))
    project = Project(asked.folder, **options.given(asked, "author", "method", "encoder"))
    if mention_flags and (untaken := untaken_flags(project.folder)):
        print(f"Note: {untaken}", file=sys.stderr)
    return project
