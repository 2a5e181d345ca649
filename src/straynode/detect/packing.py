"""A fitted model as named arrays, which is all that a saved detector may hold."""

from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np

from straynode.files import Arrays

Packed = TypeVar("Packed")


def pack(model: Any) -> Arrays:
    """`model` is a data class or a dict. Its parts are arrays, numbers, None, or more such."""
    parts = model if isinstance(model, dict) else vars(model)
    names = [field.name for field in fields(model)] if is_dataclass(model) else list(parts)
    arrays: Arrays = {}
    for name in names:
        if isinstance(part := parts[name], dict) or is_dataclass(part):
            arrays |= {f"{name}/{inner}": array for inner, array in pack(part).items()}
        elif part is not None:
            arrays[name] = np.asarray(part)
    return arrays


def unpack(kind: type[Packed], arrays: Arrays) -> Packed:
    values: dict[str, Any] = {}
    for name, hint in get_type_hints(kind).items():
        inner = within(arrays, name)
        kinds = (hint, *get_args(hint))
        nested = next(filter(is_dataclass, kinds), None)
        if name in arrays:
            values[name] = arrays[name] if np.ndarray in kinds else arrays[name].item()
        elif inner:
            values[name] = unpack(nested, inner) if isinstance(nested, type) else inner
    return kind(**values)


def within(arrays: Arrays, name: str) -> Arrays:
    prefix = f"{name}/"
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
