"""Checks settings against their model, and says in one line what is wrong."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from straynode.errors import InputError, suggestion

Model = TypeVar("Model", bound=BaseModel)


def checked(model: type[Model], values: Mapping[str, Any]) -> Model:
    """The config or a section of it, or else one line on what is wrong."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key also makes its right spelling missing; the misspelling is the cause.
        problem = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        path = [str(part) for part in problem["loc"] if not str(part).startswith("<")]
        key = ".".join(path)
        if problem["type"] == "extra_forbidden":
            hint = suggestion(key.rpartition(".")[2], _keys(model, path[:-1]))
            raise InputError(f"unknown config key {key}{hint}") from error
        message = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"config key {key}: {message}") from error


def _keys(kind: Any, path: Sequence[str]) -> list[str]:
    """The keys that are valid at `path` within a value of the type `kind`."""
    if get_origin(kind) in (dict, list):
        return _keys(get_args(kind)[-1], path[1:])
    if not (isinstance(kind, type) and issubclass(kind, BaseModel)):
        return [key for member in get_args(kind) for key in _keys(member, path)]
    if not path:
        return list(kind.model_fields)
    field = kind.model_fields.get(path[0])
    return _keys(field.annotation, path[1:]) if field else []
