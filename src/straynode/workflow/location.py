"""Where the Snakefile, its rules and its scripts are."""

import shutil
import sys
from pathlib import Path

from straynode.errors import StraynodeError

PACKAGE = Path(__file__).resolve().parents[1]


def workflow_root() -> Path:
    """Inside an installed package; in a checkout, editable installs included, at its top."""
    bundled = PACKAGE / "bundled"
    return bundled if bundled.is_dir() else PACKAGE.parents[1]


def check_platform() -> None:
    """Each job is a pipeline of a POSIX shell."""
    if sys.platform == "win32":
        raise StraynodeError("jobs cannot run on Windows itself: install straynode under WSL")
    if missing := [tool for tool in ("bash", "tee") if not shutil.which(tool)]:
        raise StraynodeError(f"jobs cannot run without {' and '.join(missing)} on the PATH")


def snakemake_command() -> list[str]:
    check_platform()
    # Without -P, a user's `random.py` in the working directory would hide Python's own.
    snakefile = workflow_root() / "Snakefile"
    return [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(snakefile)]
