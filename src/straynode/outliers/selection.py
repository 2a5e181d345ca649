"""Judges an outlier's tries, and keeps the best."""

import re
from collections import defaultdict
from dataclasses import dataclass

from straynode.outliers.model import Outlier

# A full stop before a small letter ends an abbreviation, and three break off.
SENTENCE_END = re.compile(r"""(?<!\.)[.!?]["')\]]?(?=$|\s+[^\sa-z])|[\u3002\uff01\uff1f]""")
LEAST_KEPT_SHARE = 1 / 4
OFF_CATEGORY, UNFINISHED, REPEATED = "off its category", "unfinished", "on a repeated subject"


@dataclass(frozen=True)
class Try:
    """`margin` is how much nearer the text is to its category's name than to any rival."""

    outlier: Outlier
    subject: str
    margin: float
    finished: bool


def best_tries(tries: list[list[Try]]) -> list[tuple[Outlier, list[str]] | None]:
    """For each outlier, the best try and its faults. None has most of an earlier outlier's words.

    Only earlier outliers count, so that adding outliers changes no choice.
    """
    subjects: set[str] = set()
    written: dict[str, set[tuple[str, ...]]] = defaultdict(set)

    def faults(one: Try) -> list[bool]:
        return [one.margin <= 0, not one.finished, one.subject.casefold() in subjects]

    chosen: list[tuple[Outlier, list[str]] | None] = []
    for options in tries:
        fresh = [
            one for one in options if not _mostly(one.outlier.text, written[one.outlier.category])
        ]
        if not fresh:
            chosen.append(None)
            continue
        best = min(fresh, key=lambda one: (faults(one), -one.margin))
        named = zip((OFF_CATEGORY, UNFINISHED, REPEATED), faults(best), strict=True)
        chosen.append((best.outlier, [name for name, found in named if found]))
        subjects.add(best.subject.casefold())
        written[best.outlier.category] |= _triples(best.outlier.text)
    return chosen


def whole_sentences(text: str) -> str | None:
    """The text up to its last sentence's end, unless little or nothing would be left."""
    end = max((found.end() for found in SENTENCE_END.finditer(text)), default=0)
    return text[:end] if end > LEAST_KEPT_SHARE * len(text) else None


def is_copy(text: str, original: str) -> bool:
    """Whether most of the text's word triples stand in the original."""
    return _mostly(text, _triples(original))


def _mostly(text: str, others: set[tuple[str, ...]]) -> bool:
    triples = _triples(text)
    return len(triples & others) > len(triples) / 2


def _triples(text: str) -> set[tuple[str, ...]]:
    words = text.casefold().split()
    return {tuple(words[start : start + 3]) for start in range(max(1, len(words) - 2))}
