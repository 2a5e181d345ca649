"""What a script's `main` is handed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    """`inputs` are upstream artifacts' folders and `files` raw files, both by role.

    The script writes into `output`, a scratch folder that is published if it succeeds.
    """

    stage: str
    settings: dict[str, Any]
    inputs: dict[str, Path]
    files: dict[str, Path]
    context: dict[str, Any]
    cache: Path
    output: Path
