"""What a script's `main` is handed."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Job:
    """`inputs` are upstream artifacts' folders and `files` raw files, both by role.

    The script writes into `output`, a scratch folder that is published if it succeeds.
    A forecast sets `make_llm` and `embed`, which take the place of `LLM` and `embed_texts`.
    """

    stage: str
    settings: dict[str, Any]
    inputs: dict[str, Path]
    files: dict[str, Path]
    context: dict[str, Any]
    cache: Path
    output: Path
    make_llm: Callable[..., Any] | None = None
    embed: Callable[..., Any] | None = None

    def each(self, role: str) -> list[Path]:
        """The folders of an input that is a list of artifacts, or that may be absent."""
        return [path for name, path in self.inputs.items() if f"{name}/".startswith(f"{role}/")]
