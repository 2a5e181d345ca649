"""Find the nodes of a text-attributed graph that belong to no known class."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from straynode.api import Detector as Detector


def __getattr__(name: str) -> Any:
    """`from straynode import Detector`, without loading its libraries for every other import."""
    if name != "Detector":
        raise AttributeError(f"module 'straynode' has no attribute {name!r}")
    from importlib import import_module

    return import_module("straynode.api").Detector
