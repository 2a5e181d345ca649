"""The OOD label map: categories that stand near each known class but outside all of them."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from straynode.encode.names import name_similarity
from straynode.errors import StraynodeError
from straynode.llm.client import LLM
from straynode.llm.prompts import render
from straynode.llm.request import Request
from straynode.llm.schemas import fixed_list, record

ROUNDS = 4
# Further names in each reply, which cost a local model less than another round.
SPARE = 2
# The `name_similarity` from which two names mean the same.
SAME_MEANING = 0.7
NAME_CHARACTERS = 48

Embed = Callable[[Sequence[str]], np.ndarray]


def name_categories(
    llm: LLM, prompt: Path, embed: Embed, classes: list[str], domain: str, *, count: int, hard: bool
) -> tuple[list[list[str]], list[dict[str, str]]]:
    """Up to `count` categories for each class, and the names dropped, each with what it repeats.

    A class that is short of categories is asked about again, `ROUNDS` times at most.
    """
    kept: list[list[str]] = [[] for _ in classes]
    dropped: list[dict[str, str]] = []
    asked = count if llm.spec.hosted else count + SPARE
    for attempt in range(ROUNDS):
        short = [index for index, names in enumerate(kept) if len(names) < count]
        taken = [name for names in kept for name in names]
        requests = category_requests(prompt, classes, domain, asked, hard, taken, attempt)
        for index, reply in zip(short, llm.ask([requests[index] for index in short]), strict=True):
            for offered in reply["categories"] if reply else []:
                name = " ".join(offered.replace("_", " ").split())
                if len(kept[index]) == count or not _words(name):
                    continue
                others = classes + [other for names in kept for other in names]
                if (repeated := restated(name, others, domain, embed)) is None:
                    kept[index].append(name)
                else:
                    dropped.append({"name": name, "repeats": repeated})
    if not any(kept):
        raise StraynodeError(
            f"in {ROUNDS} rounds the LLM named no category outside the known classes; "
            "use a stronger one for the `categories` role"
        )
    return kept, dropped


def category_requests(
    prompt: Path,
    classes: list[str],
    domain: str,
    count: int,
    hard: bool,
    taken: Sequence[str] = (),
    attempt: int = 0,
) -> list[Request]:
    """One request a class."""
    name = {"type": "string", "minLength": 2, "maxLength": NAME_CHARACTERS}
    values = {"classes": classes, "domain": domain, "count": count, "hard": hard, "taken": taken}
    return [
        Request(
            *render(prompt, known=known, **values),
            schema=record(categories=fixed_list(name, count)),
            max_tokens=20 + 24 * count,
            temperature=0.9,
            sample=attempt * len(classes) + index,
        )
        for index, known in enumerate(classes)
    ]


def restated(name: str, others: list[str], domain: str, embed: Embed) -> str | None:
    """The first of `others` whose words `name` contains, or else whose meaning it shares.

    A name that only says what the whole collection is about restates the `domain`.
    """
    words = _words(name)
    for other in others:
        if _words(other) and _words(other) <= words:
            return other
    if words <= _words(domain):
        return domain
    others = [*others, domain]
    [similarity] = name_similarity([name], others, embed)
    return others[similarity.argmax()] if similarity.max() >= SAME_MEANING else None


def _words(name: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", name.casefold())}
