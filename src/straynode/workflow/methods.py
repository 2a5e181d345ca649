"""Reads what a detector's module declares, without importing it or torch."""

import ast
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from straynode.detect.origin import SHARED_CLASSIFIER, built_in_methods, built_in_module
from straynode.errors import InputError, suggestion
from straynode.store.code import Sources

OUTLIER_USES = (None, "real", "linked", "optional")
DECLARED = {"fit", "score", "OUTLIERS"}
SHARES = {"keep", "loss_keep", "dropout", "tail", "share"}


@dataclass(frozen=True)
class Method:
    """`outliers` is the module's `OUTLIERS`; see `straynode.detect.task`."""

    module: str
    fit_module: str
    fit_options: dict[str, Any]
    score_options: dict[str, Any]
    outliers: str | None


def describe_method(sources: Sources, name: str, settings: Mapping[str, Any]) -> Method:
    """A built-in detector, or else the module that `name` imports, with `settings` applied."""
    module = built_in_module(name)
    path = sources.locate(module)
    if path is None and all(part.isidentifier() for part in name.split(".")):
        module, path = name, sources.locate(name)
    body = sources.tree(path).body if path else []
    outliers = _declared_outliers(name, body)
    defaults = {
        statement.name: _keyword_defaults(name, statement)
        for statement in body
        if isinstance(statement, ast.FunctionDef) and statement.name in ("fit", "score")
    }
    if "score" not in defaults:
        raise InputError(
            f"detector {name!r} is neither one of {', '.join(built_in_methods())} "
            "nor a module that defines `score`"
        )
    accepted = defaults.get("fit", {}) | defaults["score"]
    values = accepted | {key: _checked(name, key, settings[key], accepted) for key in settings}
    if module != name:
        _check_ranges(name, values, accepted)
    return Method(
        module=module,
        fit_module=module if "fit" in defaults else SHARED_CLASSIFIER,
        fit_options={key: values[key] for key in defaults.get("fit", {})},
        score_options={key: values[key] for key in defaults["score"]},
        outliers=outliers,
    )


def _declared_outliers(name: str, body: list[ast.stmt]) -> str | None:
    """A `fit` or `OUTLIERS` that the plan missed would give another detector's results."""
    declared: list[Any] = []
    for statement in body:
        match statement:
            case ast.FunctionDef("fit" | "score"):
                continue
            case ast.Assign([ast.Name("OUTLIERS")], value) | ast.AnnAssign(
                ast.Name("OUTLIERS"), _, value
            ) if not declared:
                if not isinstance(value, ast.Constant) or value.value not in OUTLIER_USES:
                    raise InputError(f"detector {name!r}: OUTLIERS must be one of {OUTLIER_USES}")
                declared.append(value.value)
                continue
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), _, []):
                continue
        if hidden := {*DECLARED, "*"}.intersection(_bound_names(statement)):
            what = "`import *`" if "*" in hidden else f"how `{min(hidden)}` is defined"
            raise InputError(
                f"detector {name!r}, line {statement.lineno}: cannot follow {what}; write `fit` "
                "and `score` with a top-level `def`, and OUTLIERS as one plain assignment"
            )
    return declared[0] if declared else None


def _bound_names(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name
        case ast.Name(name, ast.Store()):
            yield name
        case ast.alias(name, alias):
            yield alias or name
        case ast.comprehension():
            return
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _bound_names(child)


def _keyword_defaults(name: str, function: ast.FunctionDef) -> dict[str, Any]:
    arguments = zip(function.args.kwonlyargs, function.args.kw_defaults, strict=True)
    try:
        return {argument.arg: ast.literal_eval(default or "?") for argument, default in arguments}
    except (ValueError, SyntaxError) as error:
        raise InputError(
            f"detector {name!r}: each keyword-only argument of `{function.name}` "
            "needs a literal default"
        ) from error


def _checked(name: str, key: str, value: Any, defaults: Mapping[str, Any]) -> Any:
    """`value` as the type of its default: YAML reads 1e-3 as a string."""
    if key not in defaults:
        raise InputError(f"unknown config key detectors.{name}.{key}{suggestion(key, defaults)}")
    if defaults[key] is None:
        return value
    try:
        return TypeAdapter(type(defaults[key])).validate_python(value)
    except ValidationError as error:
        raise InputError(
            f"config key detectors.{name}.{key}: {error.errors()[0]['msg']}"
        ) from error


def _check_ranges(name: str, values: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    """A built-in detector would otherwise fail only after training, or after paid stages."""
    for key, default in defaults.items():
        if type(default) in (int, float) and not key.startswith("margin_"):
            most, bound = (1, "from 0 to 1") if key in SHARES else (math.inf, "0 or more")
            if not 0 <= values[key] <= most:
                raise InputError(f"config key detectors.{name}.{key}: must be {bound}")
