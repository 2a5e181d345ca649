"""Lets the folds of one graph share the work that does not depend on labels."""

import hashlib
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any

import numpy as np


def remember_last(function: Callable[..., Any]) -> Callable[..., Any]:
    """Reuse the last result while the arguments are equal. Callers must not change it."""
    last: dict[Hashable, Any] = {}

    @wraps(function)
    def remembering(*arguments: Any) -> Any:
        key = tuple(map(_content, arguments))
        result = last.get(key)
        if result is None:
            last.clear()
            result = last[key] = function(*arguments)
        return result

    return remembering


def _content(value: Any) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, hashlib.sha256(np.ascontiguousarray(value).data).digest()
    if isinstance(value, dict):
        return frozenset((name, _content(part)) for name, part in value.items())
    return tuple(value) if isinstance(value, list) else value
