"""Find the nodes of a text-attributed graph that belong to no known class."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from straynode.api import Detector as Detector
    from straynode.project.project import Project as Project

MODULES = {"Detector": "straynode.api", "Project": "straynode.project.project"}


def __getattr__(name: str) -> Any:
    """`from straynode import Detector`, without loading its libraries for every other import."""
    if name not in MODULES:
        raise AttributeError(f"module 'straynode' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(MODULES[name]), name)
