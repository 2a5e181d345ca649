"""A graph's classes: which of them are known, and what prompts call them."""

from collections.abc import Iterable, Mapping

from straynode.errors import InputError, suggestion

NAMES_SHOWN = 20


def in_words(classes: Iterable[str], class_names: Mapping[str, str]) -> list[str]:
    return [class_names.get(name, name.replace("_", " ")) for name in classes]


def known_class_indices(
    classes: list[str], known: list[str], exposure_class: str | None = None
) -> list[int]:
    """Where each known class stands in `classes`. The choice must leave a class to detect."""
    named = [*known, *([] if exposure_class is None else [exposure_class])]
    for name in named:
        if name not in classes:
            shown = ", ".join(map(repr, classes[:NAMES_SHOWN])) or "no labels"
            more = ", ..." if len(classes) > NAMES_SHOWN else ""
            hint = suggestion(name, classes)
            raise InputError(f"class {name!r} is not in the data, which has {shown}{more}{hint}")
        if named.count(name) > 1:
            raise InputError(f"class {name!r} is named twice")
    if len(known) < 2:
        raise InputError(f"at least two known classes are needed, but `known` lists {len(known)}")
    if len(named) == len(classes):
        raise InputError(
            "no class is held out, so there is nothing to measure: leave a class out of `known`, "
            "or use `straynode detect` to flag unlabelled nodes"
        )
    return [classes.index(name) for name in known]
