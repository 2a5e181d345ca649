"""Runs Snakemake with a line a step on the console, and its whole output in a log."""

import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from straynode.cli.children import supervised
from straynode.errors import StraynodeError
from straynode.privacy import usual_umask
from straynode.workflow.location import snakemake_command, workflow_root

STEPS = {
    "read_graph": "Reading the graph",
    "clean_texts": "Looking for markup and boilerplate",
    "read_embeddings": "Reading the embeddings",
    "embed_nodes": "Embedding the texts",
    "read_outliers": "Embedding the example outliers",
    "name_categories": "Asking the LLM for outlier categories",
    "synthesize_outliers": "Asking the LLM for outliers",
    "rate_outlier_links": "Asking the LLM to link the outliers",
    "tune_encoder": "Tuning the encoder of the edge predictors",
    "fit_folds": "Fitting and calibrating",
    "hide_classes": "Hiding each known class in turn",
    "name_groups": "Asking the LLM to name the groups",
    "publish_flags": "Writing the report",
}
JOB = re.compile(r"Job \d+: (\w+):")
PROGRESS_BAR = re.compile(r"\d+%\|")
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
    with (
        log.open("w", encoding="utf-8", buffering=1) as file,
        supervised(
            command,
            LLM_SECONDS_TO_STOP if uses_llm else SECONDS_TO_STOP,
            cwd=folder,
            umask=usual_umask(),  # each job sees to its own files, and the store may be shared
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        lines = []
        for line in process.stdout or ():
            file.write(line)
            lines.append(line.strip())
            _show(lines[-1])
    if process.returncode:
        raise StraynodeError(_cause(lines, log))


def _show(line: str) -> None:
    erase = "\x1b[K" if sys.stderr.isatty() else ""
    if (job := JOB.match(line)) and job[1] in STEPS:
        print(f"{erase}{STEPS[job[1]]}", file=sys.stderr)
    elif erase and PROGRESS_BAR.search(line):
        print(f"{erase}  {line[:76]}", end="\r", file=sys.stderr)


def _cause(lines: Iterable[str], log: Path) -> str:
    unexpected = ""
    for line in lines:
        if line.startswith(PREFIX):
            return line.removeprefix(PREFIX)
        if not unexpected and EXCEPTION.match(line):
            unexpected = f" ({line})"
    return f"a step failed{unexpected}; {log} has the details"
