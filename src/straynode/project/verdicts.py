"""Reads verdicts from a table or a mapping, and sorts the new ones from the rest."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from straynode.errors import InputError
from straynode.graph.assemble import MAX_NODES
from straynode.graph.columns import Columns, MissingColumnError, Wanted, counted, fold, show
from straynode.graph.convert import frame_columns
from straynode.graph.formats import read_columns
from straynode.graph.ids import match_ids
from straynode.graph.labels import DOUBTFUL, MISSING
from straynode.graph.spec import TableOptions
from straynode.project.database import Transaction
from straynode.project.log import FILE, LLM, OTHER, REVIEWER, SKIP
from straynode.project.state import State, digest
from straynode.validation import checked

LONGEST_NAME = 200
NEARLY_THE_SAME = 0.8
IDS_KEPT = 4


class Answer(NamedTuple):
    """A filled cell. `origin` is the row's in an export. `asked` if the node was put to review."""

    id: str
    label: str
    origin: str = ""
    asked: bool = True


@dataclass
class Receipt:
    """What became of some verdicts. `step` is what `undo` takes, or None if nothing was new.

    `similar` maps a new class to an older one with nearly its name. `refused` gives the reason for
    each id whose verdict was not recorded.
    """

    step: int | None = None
    recorded: dict[str, str] = field(default_factory=dict)
    unchanged: int = 0
    replaced: int = 0
    new_classes: list[str] = field(default_factory=list)
    similar: dict[str, str] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        step = "" if self.step is None else f" as step {self.step}"
        lines = [f"Recorded {counted(len(self.recorded), 'verdict')}{step}."]
        if self.replaced:
            lines[0] += f" {self.replaced:,} changed an earlier label."
        if self.unchanged:
            lines[0] += f" The project had {self.unchanged:,} more already."
        sizes = Counter(self.recorded.values())
        lines += [f"New class: {name!r} ({sizes[name]:,})" for name in self.new_classes]
        lines += [
            f"{old!r} was read as {new!r}, its new name." for old, new in self.renamed.items()
        ]
        lines += [
            f"The new class {new!r} is much like {old!r}. If they are one, merge them."
            for new, old in self.similar.items()
        ]
        return "\n".join(lines)

    def refusal(self) -> str:
        reasons = dict.fromkeys(self.refused.values())
        ids = {why: [id_ for id_ in self.refused if self.refused[id_] == why] for why in reasons}
        causes = "; ".join(f"{why} {show(some)}" for why, some in ids.items())
        kept = len(self.recorded) + self.unchanged
        rest = f"; the other {kept:,} {'is' if kept == 1 else 'are'} recorded" if kept else ""
        return f"refused {counted(len(self.refused), 'verdict')}: {causes}{rest}"


class VerdictError(InputError):
    """Some verdicts were refused. `receipt` says which, and that the others are recorded."""

    def __init__(self, receipt: Receipt) -> None:
        super().__init__(receipt.refusal())
        self.receipt = receipt


def read_answers(source: Any, state: State, options: dict[str, Any]) -> list[Answer]:
    """The filled cells of a file, a data frame, or a mapping from ids to labels.

    Without `options`, the columns are `id` and `label`, or else those that `detect` read.
    """
    if isinstance(source, Mapping | pd.Series):
        pairs = pd.DataFrame(list(source.items()), columns=["id", "label"], dtype=object)
        source = pairs.assign(why="")
    usual, saved = checked(TableOptions, options), state.nodes.base.table
    keys = ("id_column", "label_column")
    names = (
        dict.fromkeys([name := getattr(usual, key), options.get(key, getattr(saved, key)) or name])
        for key in keys
    )
    errors = []
    for pair in product(*names):
        extras = tuple({"origin", "why"} - set(pair))
        wanted = Wanted(
            pair, extras, MAX_NODES, keys=dict(zip(pair, keys, strict=True)), dispensable=extras
        )
        try:
            cells = read_table(source, wanted, usual).cells
        except MissingColumnError as error:
            errors.append(error)
            continue
        ids, labels = (cells[name].to_pylist() for name in pair)
        origins = cells["origin"].to_pylist() if "origin" in cells else [""] * len(ids)
        rows = zip(ids, labels, origins, strict=True)
        blank = {label for label in set(labels) if _is_blank(state, label)}
        return [Answer(*row, "why" in cells) for row in rows if row[1] not in blank]
    raise errors[0]


def class_name(state: State, name: str) -> str:
    """The project's own spelling of a verdict, or else the name tidied."""
    if (spelled := state.spellings.get(fold(name))) is not None:
        return spelled
    if f"({fold(name)})" == SKIP:  # a class of this name could not be merged into (skip)
        return SKIP
    if (place := match_ids([name], state.classes)[0][0]) >= 0:  # as a spreadsheet respelled it
        return state.classes[place]
    return " ".join(name.split())


def is_a_name(name: str) -> bool:
    return bool(fold(name)) and len(name) <= LONGEST_NAME and min(name) >= " "


def with_nodes(state: State, answers: list[Answer]) -> list[tuple[int, Answer]]:
    """Each answer's node, or -1."""
    nodes = [state.nodes.index.get(answer.id, -1) for answer in answers]
    if -1 in nodes:
        nodes = match_ids([answer.id for answer in answers], state.graph.ids)[0].tolist()
    return list(zip(nodes, answers, strict=True))


def untaken(state: State, answers: list[Answer]) -> list[Answer]:
    """The answers that the project has never had, from the files or as a verdict."""
    return [
        answer
        for node, answer in with_nodes(state, answers)
        if not any(
            (state.graph.ids[node] if node >= 0 else answer.id, fold(name)) in state.log.given
            or (node >= 0 and _is_or_was(state, node, name))
            for name in (answer.label, present_name(state, answer.label))
        )
    ]


def record(
    transaction: Transaction,
    state: State,
    answers: list[Answer],
    origin: str = REVIEWER,
    author: str | None = None,
    kind: str = "label",
    **detail: Any,
) -> Receipt:
    """Append the answers that are sound and say something new, as one step."""
    receipt = Receipt()
    rows = []
    for node, (name, answer) in _sound(state, answers, receipt).items():
        if _is_old(state, node, name, answer, origin):
            receipt.unchanged += 1
            continue
        receipt.recorded[state.graph.ids[node]] = name
        receipt.replaced += name != SKIP and state.names[node] not in (None, name)
        confirms = node not in state.verdicts and state.names[node] == name
        rows.append((state.graph.ids[node], name, digest(state.graph.texts[node]), confirms))
    if rows:
        detail |= {"count": len(rows), "ids": list(receipt.recorded)[:IDS_KEPT]}
        receipt.step = transaction.add_step(kind, origin, author, **detail)
        transaction.add_rows("verdicts", [(receipt.step, *row) for row in rows])
    point_out_new_classes(state, receipt)
    return receipt


def point_out_new_classes(state: State, receipt: Receipt) -> None:
    older = {_letters(name): name for name in (*state.classes, OTHER, SKIP)}
    for name in dict.fromkeys(receipt.recorded.values()):
        if name not in state.codes:
            receipt.new_classes.append(name)
            if fold(name) in DOUBTFUL:
                receipt.similar[name] = OTHER
            for near in get_close_matches(_letters(name), older, 1, NEARLY_THE_SAME):
                receipt.similar[name] = older[near]
            older[_letters(name)] = name


def read_table(source: Any, wanted: Wanted, options: TableOptions) -> Columns:
    if isinstance(source, str | PathLike):
        return read_columns(Path(source), wanted, options)
    return frame_columns("the table of verdicts", source, wanted)


def _sound(state: State, answers: list[Answer], receipt: Receipt) -> dict[int, tuple[str, Answer]]:
    """Each node's verdict in the project's spelling. The other answers are refused."""
    names: dict[str, str] = {}
    first_spellings: dict[str, str] = {}
    for label in dict.fromkeys(answer.label for answer in answers):
        name = present_name(state, label)
        names[label] = first_spellings.setdefault(fold(name), name)
        if name != class_name(state, label):
            receipt.renamed[label] = name
    sound: dict[int, tuple[str, Answer]] = {}
    disputed = set()
    for node, answer in with_nodes(state, answers):
        name = names[answer.label]
        if node < 0:
            receipt.refused[answer.id] = "no node has the id"
        elif not is_a_name(name):
            why = f"a class's name is at most {LONGEST_NAME} printable characters, unlike that for"
            receipt.refused[answer.id] = why
        elif sound.setdefault(node, (name, answer))[0] != name:
            receipt.refused[answer.id] = "there are two labels for"
            disputed.add(node)
    return {node: verdict for node, verdict in sound.items() if node not in disputed}


def present_name(state: State, label: str) -> str:
    """A table may have been written before its class was renamed."""
    name = class_name(state, label)
    return name if name in state.codes else class_name(state, state.log.renamed(name))


def _is_blank(state: State, label: str) -> bool:
    """Programs write NaN, #N/A and the like into an empty cell."""
    return not fold(label) or (fold(label) in MISSING and fold(label) not in state.spellings)


def _is_old(state: State, node: int, name: str, answer: Answer, origin: str) -> bool:
    """A label that merely came along in a table is no person's verdict."""
    standing = state.verdicts.get(node)
    if origin == LLM:
        return state.origins[node] in (FILE, REVIEWER) or state.names[node] == name
    if name == SKIP:
        return node in state.seen
    if answer.origin == FILE and fold(name) == fold(state.file_label(node)):
        return True
    if answer.origin == LLM and (state.graph.ids[node], fold(answer.label)) in state.log.given:
        return True
    if state.names[node] == name:
        by_model = state.origins[node] == LLM and not answer.origin
        return bool(standing and standing.is_personal) or not (answer.asked or by_model)
    return False


def _is_or_was(state: State, node: int, name: str) -> bool:
    return fold(name) in (fold(state.names[node] or ""), fold(state.file_label(node)))


def _letters(name: str) -> str:
    """Words in any order, without the marks between them."""
    words = "".join(letter if letter.isalnum() else " " for letter in fold(name)).split()
    return "".join(sorted(words)) or name
