"""How a job shows what it is doing.

`straynode detect` sends Snakemake's output to a log. It names a file in CONSOLE, and copies to the
user whatever its jobs append there.
"""

import os
from functools import cache
from pathlib import Path
from typing import Any, TextIO

from tqdm import tqdm

CONSOLE = "STRAYNODE_CONSOLE"


@cache
def _console() -> TextIO | None:
    path = os.environ.get(CONSOLE)
    return Path(path).open("a", encoding="utf-8") if path else None


def announce(step: str) -> None:
    if console := _console():
        print(f"\r{step}", file=console, flush=True)


class ProgressBar(tqdm):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        if console := _console():
            options |= {"file": console, "leave": False, "ncols": 78}
        super().__init__(*arguments, **options)
