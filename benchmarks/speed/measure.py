"""Wall time and peak memory. This module stays light: a child's peak starts from its parent's."""

import os
import platform
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any

import psutil

Row = tuple[object, ...]
Rows = Iterator[Row]
# Nodes and edges of the data sets of these names.
CORA, ARXIV = (2_708, 5_278), (169_343, 1_166_243)
REAL = {"cora": CORA}
# Graphs that are made from the papers of `SOURCE`, each with as many nodes that arrive later.
GENERATED = {"small": CORA, "large": ARXIV, "huge": (10 * ARXIV[0], 10 * ARXIV[1])}
SOURCE, NEW_NODES = "arxiv_2023", 1_000
PEAK_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: float

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.peak_bytes / 1e9:.2f} GB"


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


def judged(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else '**missed**'}"


def compared(path: str, ours: Cost, baseline: Cost) -> Row:
    return path, ours, baseline, f"{baseline.seconds / ours.seconds:.1f}x as fast"


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measured(prepare: Callable[..., Any], *arguments: Any, repeats: int = 1) -> tuple[Cost, Any]:
    """In a new process, `prepare(*arguments)` gives the work to time. The fastest repeat counts."""
    return in_new_process(_measure, prepare, arguments, repeats)


def command(folder: Path, *arguments: object, source: Path | None = None) -> Cost:
    """Python with `arguments`, from start to exit. Memory is that of all its processes together.

    With `source`, straynode is that checkout's.
    """
    environment = os.environ | ({"PYTHONPATH": str(source / "src")} if source else {})
    done, peaks = Event(), [0]

    def watch(parent: psutil.Process) -> None:
        while not done.wait(0.2):
            with suppress(psutil.NoSuchProcess):
                family = [parent, *parent.children(recursive=True)]
                peaks.append(sum(member.memory_info().rss for member in family))

    with (folder / "output.log").open("w") as log:
        started = time.perf_counter()
        words = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log)
        Thread(target=watch, args=[psutil.Process(process.pid)], daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    done.set()
    if status:
        raise RuntimeError((folder / "output.log").read_text()[-2000:])
    return Cost(seconds, max(*peaks, usage.ru_maxrss * PEAK_UNIT))


def print_rows(function: str) -> None:
    with TemporaryDirectory() as folder:
        for row in resolve_name(function)(Path(folder)):
            print_row(row)


def print_row(row: Row) -> None:
    print("| " + " | ".join(map(str, [*row, "", "", ""][:5])) + " |", flush=True)


def machine() -> str:
    import torch

    from straynode.hardware import fast_dtype

    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    memory = psutil.virtual_memory().total / 1e9
    return (
        f"{os.cpu_count()} {platform.machine()} cores, {memory:.0f} GB, {gpu}; "
        f"torch {torch.__version__}, models in {fast_dtype()}"
    )


def _measure(prepare: Callable[..., Any], arguments: Row, repeats: int) -> tuple[Cost, Any]:
    work, times = prepare(*arguments), []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * PEAK_UNIT
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        peak = torch.cuda.max_memory_allocated()
    return Cost(min(times), peak), result
