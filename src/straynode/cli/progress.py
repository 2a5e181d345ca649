"""Runs Snakemake with a line a step on the console, and its whole output in a log."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from straynode.cli.children import supervised
from straynode.errors import StraynodeError
from straynode.privacy import usual_umask
from straynode.progress import CONSOLE
from straynode.workflow.location import snakemake_command, workflow_root

EXCEPTION = re.compile(r"[\w.]*(Error|Exception)\b.*: \S")
PREFIX = "straynode: "
# Replies that are on their way are paid for, and worth a wait.
SECONDS_TO_STOP, LLM_SECONDS_TO_STOP = 3, 20


@contextmanager
def only_run_in(folder: Path) -> Iterator[None]:
    """Taken before the config is written, which the workflow's own lock would come too late for."""
    (folder / ".snakemake").mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".snakemake" / "detect.lock", timeout=0):
            yield
    except Timeout:
        raise StraynodeError(f"another `straynode detect` is running in {folder}") from None


def run_workflow(folder: Path, config: str, cores: int | None, uses_llm: bool = False) -> None:
    profile = workflow_root() / "profiles" / "default"
    command = [*snakemake_command(), "--workflow-profile", str(profile)]
    command += ["--cores", str(cores or "all"), "--configfile", config]
    log = folder / "logs" / "detect.log"
    log.parent.mkdir(exist_ok=True)
    console = (folder / ".snakemake" / "detect.console").absolute()
    with (
        log.open("wb") as file,
        console.open("w+", encoding="utf-8", errors="replace", newline="\n") as shown,
        supervised(
            command,
            LLM_SECONDS_TO_STOP if uses_llm else SECONDS_TO_STOP,
            cwd=folder,
            env=os.environ | {CONSOLE: str(console)},
            umask=usual_umask(),  # each job sees to its own files, and the store may be shared
            stdout=file,
            stderr=subprocess.STDOUT,
        ) as process,
    ):
        while process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
            for text in shown:
                _show(text)
    if process.returncode:
        raise StraynodeError(_cause(log.read_text("utf-8", "replace").splitlines(), log))


def _show(text: str) -> None:
    """A progress bar returns to the line's start, and ends no line. Only a terminal gets those."""
    if sys.stderr.isatty():
        print(text.replace("\r", "\r\x1b[K"), end="", file=sys.stderr, flush=True)
    elif text.endswith("\n"):
        print(text.rpartition("\r")[2], end="", file=sys.stderr)


def _cause(lines: Iterable[str], log: Path) -> str:
    unexpected = ""
    for line in map(str.strip, lines):
        if line.startswith(PREFIX):
            return line.removeprefix(PREFIX)
        if not unexpected and EXCEPTION.match(line):
            unexpected = f" ({line})"
    return f"a step failed{unexpected}; {log} has the details"
