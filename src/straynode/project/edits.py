"""The steps, other than plain verdicts, that change labels and classes."""

from collections.abc import Iterable, Sequence

from straynode.errors import InputError
from straynode.graph.columns import fold
from straynode.project.database import Transaction
from straynode.project.log import FILE, OTHER, REVIEWER, SKIP, UNDOABLE, Step
from straynode.project.state import CODES, State
from straynode.project.verdicts import (
    IDS_KEPT,
    LONGEST_NAME,
    Answer,
    Receipt,
    class_name,
    is_a_name,
    record,
)


def label_group(
    transaction: Transaction,
    state: State,
    group: int,
    label: str,
    author: str | None,
    until: int | None = None,
) -> Receipt:
    """It covers the members at the time when they were shown, whatever a fit has done since."""
    shown = [step for step in state.log.standing("show") if step.detail["group"] == group]
    shown = [step for step in shown if until is None or step.number <= until]
    if not shown:
        raise InputError(
            f"look at the least typical members of group {group} first, with `straynode next "
            f"--group {group}` or `next(group={group})`"
        )
    if not fold(label):
        raise InputError("the verdict is empty")
    name = class_name(state, label)
    if name == SKIP:
        raise InputError("a group needs no (skip): leave it without a verdict")
    nodes = [state.nodes.index.get(id_) for id_ in shown[-1].detail["ids"]]
    answers = [
        Answer(state.graph.ids[node], label)
        for node in nodes
        if node is not None
        and node not in state.seen
        and state.origins[node] != FILE
        and (state.origins[node], state.names[node]) != (REVIEWER, name)
    ]
    return record(transaction, state, answers, REVIEWER, author, "group", group=group, label=name)


def undo(
    transaction: Transaction, state: State, numbers: Sequence[int], author: str | None
) -> list[Step]:
    log = state.log
    standing = {step.number: step for kind in UNDOABLE for step in log.standing(kind)}
    own = [number for number, step in standing.items() if author in (None, step.author)]
    if not numbers and not own:
        raise InputError("there is nothing to undo")
    numbers = list(dict.fromkeys(numbers)) or [max(own)]
    for number in numbers:
        if number not in standing:
            cause = "is undone already" if number in log.undone else "is not in the history"
            raise InputError(f"step {number} {cause}")
    steps = [standing[number] for number in numbers]
    transaction.add_step("undo", REVIEWER, author, steps=[step.number for step in steps])
    return steps


def retract(transaction: Transaction, state: State, ids: Iterable[str], author: str | None) -> int:
    ids = list(dict.fromkeys(ids))
    for id_ in ids:
        if id_ not in state.log.verdicts and id_ not in state.log.skips:
            state.nodes.place(id_)
            raise InputError(f"the node {id_!r} has no verdict")
    step = transaction.add_step("retract", REVIEWER, author, ids=ids[:IDS_KEPT])
    transaction.add_rows("verdicts", [(step, id_, None, "", False) for id_ in ids])
    return step


def rename(
    transaction: Transaction, state: State, old: str, new: str, author: str | None, merge: bool
) -> int:
    old = state.classes[state.code(old)]
    if merge:
        new = OTHER if fold(new) == OTHER else state.classes[state.code(new)]
    else:
        new = _new_name(new)
        if state.spellings.get(fold(new), old) != old:
            raise InputError(f"there is a class {new!r} already: merge the two instead")
    if new == old:
        raise InputError(f"both names are {old!r}")
    return transaction.add_step("rename", REVIEWER, author, old=old, new=new, merge=merge)


def name_classes(
    transaction: Transaction, state: State, names: Iterable[str], author: str | None
) -> int | None:
    distinct = {fold(name): _new_name(name) for name in names}
    earlier = [step.detail["names"] for step in state.log.standing("classes")] or [[]]
    # The same list again must not bring back a name that has been changed since.
    if (names := list(distinct.values())) == earlier[-1]:
        return None
    return transaction.add_step("classes", REVIEWER, author, names=names)


def _new_name(name: str) -> str:
    name = " ".join(name.split())
    if not is_a_name(name) or fold(name) in CODES:
        raise InputError(
            f"{name[:40]!r} cannot be a class's name, which is 1 to {LONGEST_NAME} printable "
            "characters, and neither (other) nor (skip)"
        )
    return name
