"""Detectors are found by name, so that editing one invalidates no other's results."""

import importlib
from types import ModuleType


def load_detector(module: str) -> ModuleType:
    """`module` is a full import path, such as `straynode.detect.methods.gnnsafe_plus`."""
    return importlib.import_module(module)
