"""Detectors are found by name, so that editing one invalidates no other's results."""

import importlib
from types import ModuleType

from straynode.errors import InputError


def load_detector(module: str) -> ModuleType:
    """`module` is a full import path, such as `straynode.detect.methods.gnnsafe_plus`."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"the detector {module!r} needs the module {error.name!r}: "
            "install it, or put it in the working directory"
        ) from error
