"""Random draws of unlabelled nodes, and what the verdicts on them say of all the others."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import betaincinv

from straynode.graph.columns import counted
from straynode.graph.model import UNLABELLED
from straynode.project import learner
from straynode.project.state import State

# A draw waits for a fit, so a reviewer who asks for one node at a time gets them from a stock.
SMALLEST_DRAW = 20
# Answers to just a few of the drawn nodes were chosen, and so are no random sample.
LEAST_ANSWERED = 0.8
# Flags and classes change, so rates come from the latest draws that hold this many verdicts.
RECENT = 100
TAIL = 0.025


class Drawn(NamedTuple):
    """`flagged` is as the node stood at the draw, and None if flags were not calibrated then."""

    node: int
    step: int
    flagged: bool | None


@dataclass(frozen=True)
class Share:
    """`count` of `total`, with Clopper and Pearson's 95% interval."""

    count: int
    total: int
    share: float
    low: float
    high: float

    @classmethod
    def of(cls, outcomes: list[bool]) -> Self | None:
        count, total = sum(outcomes), len(outcomes)
        if not total:
            return None
        low = betaincinv(count, total - count + 1, TAIL) if count else 0
        high = betaincinv(count + 1, total - count, 1 - TAIL) if count < total else 1
        return cls(count, total, count / total, float(low), float(high))

    def __str__(self) -> str:
        interval = f"{self.low:.1%} to {self.high:.1%}"
        return f"{self.share:.1%} ({self.count:,} of {self.total:,}; 95% interval {interval})"


@dataclass(frozen=True)
class Audit:
    """A share is None while no verdict bears on it. `waiting` verdicts do not count yet.

    `false_alarms` is of the nodes whose class was known at their draw, and `found` of the others.
    `new` and `other` are the shares in a class that had no label at the draw, and in none.
    `undiscovered` is Good and Turing's estimate of the share in classes that still have none.
    """

    verdicts: int
    waiting: int
    false_alarms: Share | None
    found: Share | None
    new: Share | None
    other: Share | None
    undiscovered: Share | None

    def __str__(self) -> str:
        shares = {
            "False alarms among known-class nodes, as flagged when drawn": self.false_alarms,
            "Flagged among the other nodes": self.found,
            "Nodes in a class that was new when they were drawn": self.new,
            "Nodes of no class worth naming": self.other,
            "Nodes still in undiscovered classes": self.undiscovered,
        }
        lines = [f"Audit of {counted(self.verdicts, 'random unlabelled node')}:"] * bool(self.new)
        lines += [f"  {name}: {share}" for name, share in shares.items() if share]
        if self.waiting:
            lines.append(
                f"{counted(self.waiting, 'audit verdict')} will count once the nodes drawn before "
                "them are answered: `straynode next --audit` lists those."
            )
        return "\n".join(lines)


def drawn(state: State) -> list[Drawn]:
    """In the order drawn, without nodes that the files have dropped or labelled since."""
    return [
        Drawn(node, step.number, flagged)
        for step in state.log.standing("draw")
        for id_, flagged in zip(step.detail["ids"], step.detail["flagged"], strict=True)
        if (node := state.nodes.index.get(id_)) is not None
        and (node in state.seen or state.graph.labels[node] == UNLABELLED)
    ]


def unanswered(state: State) -> list[int]:
    return [each.node for each in drawn(state) if each.node not in state.seen]


def draw(state: State, count: int, seed: int) -> np.ndarray:
    """At least `count` unlabelled nodes that were never drawn, if there are that many."""
    earlier = [each.node for each in drawn(state)]
    pool = np.setdiff1d(np.flatnonzero(state.labels == UNLABELLED), earlier)
    rng = np.random.default_rng([seed, len(state.log.standing("draw"))])
    return rng.permutation(pool)[: max(count, SMALLEST_DRAW)]


def sample(state: State) -> list[Drawn]:
    """The nodes with a person's label, in the longest run of draws that is mostly answered."""
    every = drawn(state)
    answered = np.cumsum([each.node in state.seen for each in every])
    enough = np.flatnonzero(answered >= LEAST_ANSWERED * np.arange(1, len(every) + 1))
    return [each for each in every[: enough.max(initial=-1) + 1] if _is_answered(state, each.node)]


def measure(state: State) -> Audit:
    counting = sample(state)
    waiting = sum(_is_answered(state, each.node) for each in drawn(state)) - len(counting)
    labelled = np.flatnonzero(state.labels >= 0)
    named_at = np.full(len(state.classes), np.iinfo(np.int64).max)
    np.minimum.at(named_at, state.labels[labelled], state.since[labelled])

    def is_other(each: Drawn) -> bool:
        return bool(state.labels[each.node] == learner.OTHER)

    def is_new(each: Drawn) -> bool:
        return not is_other(each) and bool(named_at[state.labels[each.node]] > each.step)

    recent = [each for each in counting if each.step >= counting[-RECENT:][0].step]
    judged = [each for each in recent if each.flagged is not None]
    # Had a node that is its class's only one in the sample not been drawn, the class was missed.
    hits = Counter(state.labels[each.node] for each in counting)
    return Audit(
        verdicts=len(counting),
        waiting=waiting,
        false_alarms=Share.of([bool(e.flagged) for e in judged if not (is_new(e) or is_other(e))]),
        found=Share.of([bool(e.flagged) for e in judged if is_new(e) or is_other(e)]),
        new=Share.of([is_new(each) for each in recent]),
        other=Share.of([is_other(each) for each in recent]),
        undiscovered=Share.of([is_new(e) and hits[state.labels[e.node]] == 1 for e in counting]),
    )


def _is_answered(state: State, node: int) -> bool:
    return node in state.verdicts and state.verdicts[node].is_personal
