"""What the steps in project.db add up to, once those that were undone are left out."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from straynode.graph.columns import counted, fold, show
from straynode.project.database import Transaction

OTHER, SKIP = "(other)", "(skip)"
FILE, REVIEWER, LLM = "file", "reviewer", "llm"
# A verdict gives way to a later one only if that ranks as high.
RANK = {LLM: 0, FILE: 1, REVIEWER: 2}
# The others, `draw`, `show` and `undo`, change no label.
UNDOABLE = ("label", "group", "retract", "rename", "classes", "add")


class Step(NamedTuple):
    number: int
    time: str
    kind: str
    origin: str
    author: str | None
    detail: dict[str, Any]

    def __str__(self) -> str:
        detail = self.detail
        match self.kind:
            case "rename":
                verb, into = ("merged", "into") if detail["merge"] else ("renamed", "to")
                return f"{verb} {detail['old']!r} {into} {detail['new']!r}"
            case "classes":
                return f"named the classes {show(detail['names'])}"
            case "add":
                return f"added {counted(detail['nodes'], 'node')}"
            case "group":
                members = counted(detail["count"], "member")
                return f"labelled {members} of group {detail['group']} as {detail['label']!r}"
            case "retract":
                return f"retracted the verdicts on {show(detail['ids'])}"
        return f"gave {counted(detail['count'], 'verdict')}, on {show(detail['ids'])}"


class Verdict(NamedTuple):
    """`label` is as it was given: `Log.renamed` says what its class is called now."""

    label: str
    step: Step
    text_digest: str
    confirms_file: bool

    @property
    def is_personal(self) -> bool:
        """Whether a person gave it on this very node."""
        return self.step.origin == REVIEWER and self.step.kind == "label"


@dataclass
class Log:
    """`verdicts` holds the one that stands for each id, oldest first; skips are apart.

    `given` pairs an id with every label that it ever got, folded, whether that stands or not.
    """

    steps: list[Step] = field(default_factory=list)
    undone: set[int] = field(default_factory=set)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    skips: dict[str, Verdict] = field(default_factory=dict)
    given: set[tuple[str, str]] = field(default_factory=set)
    by_kind: dict[str, list[Step]] = field(default_factory=lambda: defaultdict(list))

    def standing(self, kind: str) -> list[Step]:
        return self.by_kind.get(kind, [])

    def renamed(self, name: str, since: int = 0) -> str:
        """What the class is called now that had `name` at the step `since`."""
        for step in self.standing("rename"):
            if step.number > since and fold(step.detail["old"]) == fold(name):
                name = step.detail["new"]
        return name

    @property
    def named_classes(self) -> list[str]:
        """The classes that were given by name alone."""
        steps = self.standing("classes")[-1:]
        names = [self.renamed(name, at.number) for at in steps for name in at.detail["names"]]
        return [name for name in names if name != OTHER]


def read_log(transaction: Transaction) -> Log:
    log = Log([Step._make([*row, json.loads(text)]) for *row, text in transaction.rows("steps")])
    steps = {step.number: step for step in log.steps}
    log.undone = {at for step in log.steps if step.kind == "undo" for at in step.detail["steps"]}
    for step in log.steps:
        if step.number not in log.undone:
            log.by_kind[step.kind].append(step)
    folded: dict[str, str] = {}
    for number, id_, label, digest, confirms in transaction.rows("verdicts"):
        if label is not None:
            log.given.add((id_, folded.get(label) or folded.setdefault(label, fold(label))))
        if number not in log.undone:
            _apply(log, id_, Verdict(label, steps[number], digest, bool(confirms)))
    return log


def _apply(log: Log, id_: str, verdict: Verdict) -> None:
    earlier = log.verdicts.get(id_)
    if verdict.step.kind == "retract":
        log.verdicts.pop(id_, None)
        log.skips.pop(id_, None)
    elif verdict.label == SKIP:
        log.skips[id_] = verdict
    elif earlier is None or RANK[verdict.step.origin] >= RANK[earlier.step.origin]:
        log.verdicts.pop(id_, None)
        log.skips.pop(id_, None)
        log.verdicts[id_] = verdict
