"""Where the Snakefile, its rules and its scripts are."""

import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def workflow_root() -> Path:
    """Inside an installed package; in a checkout, editable installs included, at its top."""
    bundled = PACKAGE / "bundled"
    return bundled if bundled.is_dir() else PACKAGE.parents[1]


def snakemake_command() -> list[str]:
    # Without -P, a user's `random.py` in the working directory would hide Python's own.
    snakefile = workflow_root() / "Snakefile"
    return [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(snakefile)]
