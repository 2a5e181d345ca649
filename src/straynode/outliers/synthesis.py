"""Writes outliers, each from an anchor, its subgraph and a category (LLMGuard, Eq. 7)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from straynode.errors import StraynodeError
from straynode.graph.model import Graph
from straynode.llm.client import LLM
from straynode.llm.prompts import render
from straynode.llm.request import Request
from straynode.llm.schemas import fixed_list, record
from straynode.outliers.model import Outlier
from straynode.outliers.spec import STRENGTH

CHARACTERS_PER_WORD = 8
FEWEST_WORDS = 3
SUBJECT_CHARACTERS = 60


@dataclass(frozen=True)
class Draft:
    """What one outlier is to be written from. `shown` starts with the anchor, or is empty."""

    category: str
    anchor: int
    shown: list[int]


def draft_outliers(
    graph: Graph,
    anchors: np.ndarray,
    categories: list[list[str]],
    *,
    count: int,
    subgraph_size: int,
    hard: bool,
    seed: int,
) -> list[Draft]:
    """Take the classes, and their categories and anchors, in turn.

    Draft i does not depend on `count`, so asking for more outliers reuses every earlier reply.
    """
    shuffled = np.random.default_rng(seed).permutation(anchors)
    pools = [(names, shuffled[graph.labels[shuffled] == c]) for c, names in enumerate(categories)]
    pools = [(names, members) for names, members in pools if names and len(members)]
    if not pools:
        raise StraynodeError("no class has both a category and a labelled node to anchor it")
    drafts = []
    for index in range(count):
        turn, pool = divmod(index, len(pools))
        names, members = pools[pool]
        anchor = int(members[turn % len(members)])
        rng = np.random.default_rng([seed, index])
        nearby = rng.permutation(graph.within_two_hops(anchor))[:subgraph_size].tolist()
        drafts.append(Draft(names[turn % len(names)], anchor, [anchor, *nearby] if hard else []))
    return drafts


def text_requests(
    prompt: Path, graph: Graph, drafts: list[Draft], domain: str, words: int
) -> list[Request]:
    requests = []
    for index, draft in enumerate(drafts):
        # As long as the anchor, or length alone would give an outlier away.
        anchor = graph.texts[draft.anchor]
        anchor_words = max(len(anchor.split()), len(anchor) // CHARACTERS_PER_WORD)
        length = int(np.clip(anchor_words, FEWEST_WORDS, words))
        longest = CHARACTERS_PER_WORD * length + 40
        # Naming a subject first keeps a small model from rewording the anchor.
        fields = {
            "subject": {"type": "string", "maxLength": SUBJECT_CHARACTERS},
            "text": {"type": "string", "minLength": length, "maxLength": longest},
        }
        if draft.shown:
            fields["strengths"] = fixed_list(STRENGTH, len(draft.shown))
        messages = render(
            prompt,
            domain=domain,
            anchored=bool(draft.shown),
            shown=[graph.texts[node] for node in draft.shown],
            category=draft.category,
            words=words,
            length=length,
        )
        max_tokens = SUBJECT_CHARACTERS + longest + 40
        requests.append(Request(*messages, record(**fields), max_tokens, 0.7, sample=index))
    return requests


def synthesize(
    llm: LLM, prompt: Path, graph: Graph, drafts: list[Draft], domain: str, words: int
) -> list[Outlier]:
    """Left out are requests that failed, and texts that only copy a node shown."""
    replies = llm.ask(text_requests(prompt, graph, drafts, domain, words))
    outliers = [
        Outlier(draft.category, text, draft.anchor, draft.shown, reply.get("strengths", []))
        for draft, reply in zip(drafts, replies, strict=True)
        if reply and (text := reply["text"].strip())
        if not any(is_copy(text, graph.texts[node]) for node in draft.shown)
    ]
    if not outliers:
        raise StraynodeError(
            "the LLM only copied the nodes that it was shown; use a stronger one for the "
            "`texts` role"
        )
    return outliers


def is_copy(text: str, original: str) -> bool:
    """Whether most of the text's word triples stand in the original."""
    triples = _triples(text)
    return len(triples & _triples(original)) > len(triples) / 2


def _triples(text: str) -> set[tuple[str, ...]]:
    words = text.casefold().split()
    return {tuple(words[start : start + 3]) for start in range(max(1, len(words) - 2))}
