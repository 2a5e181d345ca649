"""From the cells of a label column to classes: which spellings are one, and which mean none."""

import re
from typing import NamedTuple

import numpy as np

from straynode.errors import InputError
from straynode.graph.columns import NAMES_SHOWN, Columns, counted, fold, show
from straynode.graph.model import UNLABELLED
from straynode.graph.spec import TableOptions

# What programs write for a missing value, and what people write for no label and nothing else.
MISSING = {
    *("null", "\\n", "nan", "nat", "<na>", "n/a", "#n/a", "#na", "n.a", "na_character_", "[]"),
    *("<null>", "(null)", "[null]", "(blank)", "(empty)", "(none)", "<none>", "(not set)"),
    *("unlabelled", "unlabeled", "no label", "not labelled", "not labeled", "#ref!", "#value!"),
}
# These usually mean no label too, but are sometimes a class.
DOUBTFUL = {
    *("na", "none", "nil", "-", "?", "-1", "-99", "-100", "-999", "-9999", "undefined", "blank"),
    *("unknown", "unk", "missing", "empty", "unset", "not set", "tbd", "tba", "todo", "to do"),
    *("unassigned", "unspecified", "not specified", "not available", "not applicable"),
    *("unclassified", "uncategorized", "uncategorised", "no category", "untagged", "untriaged"),
    *("unbekannt", "k.a", "#nv", "inconnu", "desconocido", "未知", "无", "未分类"),
}
# Beside one of these classes, a doubtful value is likely a class of the same series.
SERIES = {
    "na": re.compile(r"eu|emea|apac|latam|sa|asia|europe|us|uk|za|cl|mg|fe"),
    "none": re.compile(r"low|medium|high|mild|moderate|severe|minor|major|some|all|partial"),
    "-": re.compile(r"\++"),
    "-1": re.compile(r"-\d+|\+\d+"),
}
FEW_LABELS, MOST_CLASSES_PER_LABEL = 5, 0.8


class Classes(NamedTuple):
    """`merged` is how many spellings gave way to a commoner one."""

    labels: np.ndarray
    names: list[str]
    merged: int
    notes: list[str]


def read_classes(nodes: Columns, options: TableOptions) -> Classes:
    """Each node's label, and the classes sorted by name."""
    if not options.label_column:
        return Classes(np.full(len(nodes.rows), UNLABELLED), [], 0, [])
    if options.label_column not in nodes.cells:
        note = (
            f"There is no column {options.label_column!r}, so no node has a label; if another "
            "column holds classes, name it with `label_column`."
        )
        return Classes(np.full(len(nodes.rows), UNLABELLED), [], 0, [note])
    encoded = nodes.cells[options.label_column].dictionary_encode()
    spellings, codes = encoded.dictionary.to_pylist(), np.asarray(encoded.indices)
    keys = list(map(_key, spellings))
    uses = np.bincount(codes)
    commonest: dict[str, int] = {}
    for code in np.argsort(-uses, kind="stable").tolist():
        commonest.setdefault(keys[code], code)

    missing, doubtful = _placeholders(set(commonest), options)
    if doubtful:
        code = min(commonest[key] for key in doubtful)
        raise nodes.error(
            int(np.argmax(codes == code)),
            f"the label {show([spellings[code]])}, on {counted(uses[code], 'node')}, may be a "
            "class or not; name it with `missing_labels` if it means no label, or with "
            "`keep_labels` if it is a class",
        )
    names = sorted(
        " ".join(spellings[commonest[key]].split()) for key in commonest.keys() - missing
    )
    index = {_key(name): label for label, name in enumerate(names)}
    labels = np.array([index.get(key, UNLABELLED) for key in keys], np.int64)
    _check_variety(nodes, options, names, int(uses[labels != UNLABELLED].sum()))

    notes = []
    if taken := [at for at, key in enumerate(keys) if key in missing and spellings[at]]:
        notes.append(
            f"Took {show([spellings[at] for at in taken], NAMES_SHOWN)} to mean no label, on "
            f"{counted(uses[taken].sum(), 'node')}; name a real class with `keep_labels`."
        )
    if merged := [at for at, key in enumerate(keys) if key in index and at != commonest[key]]:
        notes.append(
            f"Merged {counted(len(merged), 'spelling')} of a label with a commoner one, such as "
            f"{show([spellings[merged[0]]])} with {show([names[labels[merged[0]]]])}."
        )
    return Classes(labels[codes], names, len(merged), notes)


def _key(spelling: str) -> str:
    """A data frame with gaps writes the class 1 as 1.0. Any run of dashes is one dash."""
    key = re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", fold(spelling).replace("\u2212", "-"))
    return re.sub(r"^\?+$", "?", re.sub(r"^[-_\u2010-\u2015]+$", "-", key))


def _placeholders(keys: set[str], options: TableOptions) -> tuple[set[str], set[str]]:
    """The labels that mean none, and those that only the user can settle."""
    open_keys = keys - set(map(_key, options.keep_labels))
    missing = keys & {"", *map(_key, options.missing_labels)} | open_keys & MISSING
    doubtful = {key for key in open_keys - missing if key.strip("()[]<>_") in DOUBTFUL | MISSING}
    if missing or len(doubtful) != 1:
        return missing, doubtful
    # With no other way to say "no label" in the column, the one candidate says it.
    (only,), others = doubtful, keys - doubtful
    in_series = only in SERIES and any(map(SERIES[only].fullmatch, others))
    is_sign = only == "-1" and others <= {"0", "1"}
    return (missing, doubtful) if in_series or is_sign else (doubtful, set())


def _check_variety(nodes: Columns, options: TableOptions, names: list[str], labelled: int) -> None:
    """Names fill their column. A few nodes with a class each are a project's first examples."""
    unmeant = set(map(_key, names)) - set(map(_key, options.keep_labels))
    is_filled = labelled >= max(FEW_LABELS, len(nodes.rows) / 2)
    if is_filled and len(unmeant) > MOST_CLASSES_PER_LABEL * labelled:
        raise InputError(
            f"{nodes.source}: the column {options.label_column!r} has {len(names):,} different "
            f"values on {labelled:,} nodes ({show(names)}), so it holds names, not classes; name "
            "the column of classes with `label_column`, or give it '' if there is none"
        )
