"""Picks the subcommand, and turns a failure that the user can put right into one line."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from straynode.errors import InputError, exit_on_error
from straynode.extras import naming_the_extra

# `straynode.cli.<name>` defines `main(arguments: list[str])`, and is imported only when called.
COMMANDS = {
    "detect": "flag the nodes of your graph that belong to no labelled class",
    "next": "write the nodes to review next, with an empty `label` column",
    "label": "learn from reviewers' verdicts or an LLM's; undo, rename and merge",
    "add": "keep new nodes, and say what is unusual about them",
    "export": "write every node with its label or its predicted class",
    "serve": "review in a browser, and score new nodes over HTTP",
    "score": "flag new nodes with a saved detector",
    "data": "write a built-in graph as tables, to try `detect` on",
    "run": "run the workflow from any folder; takes Snakemake's options",
    "plan": "say what `run` would do and why, and what the LLMs would cost",
    "replies": "export the cached LLM replies, or import them for a replay",
    "store": "show the store's size, and prune what no config needs",
}
INTERRUPTED, PIPE_CLOSED = 130, 141


class Parser(argparse.ArgumentParser):
    """A subcommand's parser. A wrong argument is one line, like any other bad input."""

    def __init__(self, command: str, description: str | None, epilog: str | None = None) -> None:
        prog = f"straynode {command}".strip()
        super().__init__(prog, description=description, epilog=epilog, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def main(arguments: Sequence[str] | None = None) -> None:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    try:
        with exit_on_error():
            if name not in COMMANDS:
                _explain(name)
            _run(name, rest)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _run(name: str, arguments: list[str]) -> None:
    try:
        with naming_the_extra(f"this `straynode {name}`"):
            importlib.import_module(f"straynode.cli.{name}").main(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # a reader such as `head` has had enough; Python flushes again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(PIPE_CLOSED)


def _explain(argument: str) -> None:
    from importlib.metadata import metadata

    package = metadata("straynode")
    commands = "\n".join(f"  {name:9}{about}" for name, about in COMMANDS.items())
    parser = Parser("", package["Summary"], f"commands:\n{commands}")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("--version", action="version", version=f"straynode {package['Version']}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    parser.parse_args([argument])
