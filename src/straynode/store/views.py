"""The markers in a view's folder, which say what a run has written there."""

from pathlib import Path

from straynode.files import read_json
from straynode.fingerprint import HEX_DIGITS


def read_markers(folder: Path) -> dict[Path, dict[str, str]]:
    """Each marker's checksums by file name. A damaged marker vouches for no file."""
    markers: dict[Path, dict[str, str]] = {}
    for marker in folder.glob("." + "[0-9a-f]" * HEX_DIGITS + ".json"):
        try:
            markers[marker] = {**read_json(marker)["outputs"]}
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            markers[marker] = {}
    return markers
