"""Closed questions, which a local model answers by its probability of each option.

A question is closed if its reply opens with one of several given strings.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax

from straynode.llm.request import ODDS
from straynode.llm.schemas import Schema

# A branch that is less likely is not worth a pass of the model: its options share it evenly.
LEAST_EXPLORED = np.log(1e-4)
# Fewer questions cannot tell a model's leaning from their own subjects.
FEWEST_COMPARED = 20

Tokens = list[int]


@dataclass(frozen=True)
class Choice:
    """For each option, the reply up to its end, and the same with the mark that follows it.

    The mark is scored too, since it shares a token with the closing quote.
    """

    openings: list[Tokens]
    scored: list[Tokens]


def choice_in(schema: Schema, encode: Callable[[str], Tokens]) -> Choice | None:
    """None if the question is not closed."""
    lead, mark = "", ""
    while "enum" not in schema:
        fields = schema.get("properties", {})
        if (first := next(iter(fields), None)) in schema.get("required", ()):
            lead, mark = f"{lead}{{{_quoted(first)}: ", "," if len(fields) > 1 else "}"
            schema = fields[first]
        elif schema.get("minItems"):
            lead, mark = f"{lead}[", "]" if schema.get("maxItems") == 1 else ","
            schema = schema["items"]
        else:
            return None
    if len(schema["enum"]) < 2 or schema.get("type") != "string":
        return None
    openings = [lead + _quoted(option) for option in schema["enum"]]
    return Choice([encode(text) for text in openings], [encode(text + mark) for text in openings])


def weigh(options: Sequence[Tokens], logits_after: Callable[[Tokens], np.ndarray]) -> np.ndarray:
    """Each option's log probability, when only the options can be written.

    The model is asked only where options part, so a long name is no less likely than a short one.
    """
    weights = np.zeros(len(options))
    waiting = [(list(range(len(options))), 0)]
    while waiting:
        group, depth = waiting.pop()
        ended = any(len(options[option]) == depth for option in group)
        if len(group) == 1 or ended or weights[group[0]] < LEAST_EXPLORED:
            weights[group] -= np.log(len(group))
            continue
        branches: dict[int, list[int]] = {}
        for option in group:
            branches.setdefault(options[option][depth], []).append(option)
        if len(branches) > 1:
            shares = log_softmax(logits_after(options[group[0]][:depth])[list(branches)])
            for branch, share in zip(branches.values(), shares, strict=True):
                weights[branch] += share
        waiting += [(branch, depth + 1) for branch in branches.values()]
    return weights


def without_leaning(replies: Sequence[Mapping[str, Any] | None]) -> list[np.ndarray | None]:
    """Each reply's probabilities, if it has any. The replies must share their options.

    A small model favours some options whatever the text. Removing each option's mean log
    probability (Zhou et al., 2024) would also remove a true imbalance of the classes, so only the
    part of the mean is removed that exceeds the spread between texts.
    """
    weighed = {at: reply[ODDS] for at, reply in enumerate(replies) if reply and ODDS in reply}
    if not weighed:
        return [None] * len(replies)
    odds = np.array(list(weighed.values()))
    odds -= odds.mean(axis=1, keepdims=True)
    if len(odds) >= FEWEST_COMPARED:
        mean, spread = odds.mean(axis=0), odds.std(axis=0).mean()
        odds -= mean - mean.clip(-spread, spread)
    found = dict(zip(weighed, np.exp(log_softmax(odds, axis=1)), strict=True))
    return [found.get(at) for at in range(len(replies))]


def _quoted(text: object) -> str:
    return json.dumps(text, ensure_ascii=False)
