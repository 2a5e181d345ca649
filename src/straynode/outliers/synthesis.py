"""Writes outliers, each from an anchor, its subgraph and a category (LLMGuard, Eq. 7)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from straynode.encode.cache import Encode
from straynode.encode.cosine import cosines
from straynode.errors import StraynodeError
from straynode.graph.model import Graph
from straynode.llm.client import LLM, Reply
from straynode.llm.prompts import render
from straynode.llm.request import Request
from straynode.llm.schemas import fixed_list, record
from straynode.outliers.model import Outlier
from straynode.outliers.selection import REPEATED, Try, best_tries, is_copy, whole_sentences
from straynode.outliers.spec import SCALE, STRENGTH

CHARACTERS_PER_WORD = 8
FEWEST_WORDS = 3
SUBJECT_CHARACTERS = 60
MOST_EXCERPT_WORDS = 40
LOCAL_TRIES = 3
TEXTS_SAMPLED = 500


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


@dataclass(frozen=True)
class Writer:
    """With `rates`, the LLM sees the anchor's subgraph and rates it, as in the paper.

    Otherwise its first try sees how the anchor begins. `classes` are the known ones, in words.
    """

    prompt: Path
    graph: Graph
    classes: list[str]
    domain: str
    words: int
    rates: bool = True

    def write(
        self, llm: LLM, embed: Encode, drafts: list[Draft], tries: int | None = None
    ) -> tuple[list[Outlier], Counter[str]]:
        """The outliers, and how many still have each fault after their `tries`.

        Left out are those whose every try failed, or copied a node shown or an earlier outlier.
        After several tries, so are the unfinished and those off their category, unless most are.
        """
        options: list[list[Try]] = [[] for _ in drafts]
        waiting = dict(enumerate(drafts))
        tries = tries or (1 if llm.spec.hosted else LOCAL_TRIES)
        for attempt in range(tries):
            requests = [
                self.request(draft, index, attempt, [one.subject for one in options[index]])
                for index, draft in waiting.items()
            ]
            replies = dict(zip(waiting, llm.ask(requests), strict=True))
            for index, one in self._judged(embed, waiting, replies).items():
                options[index].append(one)
            chosen = best_tries(options)
            waiting = {at: drafts[at] for at, best in enumerate(chosen) if not best or best[1]}
            if llm.guessing or not waiting:
                break
        kept = [best for best in chosen if best]
        sound = [best for best in kept if set(best[1]) <= {REPEATED}]
        if tries > 1 and not llm.guessing and len(sound) > len(kept) / 2:
            kept = sound
        if not kept:
            raise StraynodeError(
                "the LLM only copied the nodes that it was shown; use a stronger one for the "
                "`texts` role"
            )
        return [best[0] for best in kept], Counter(fault for best in kept for fault in best[1])

    def request(
        self, draft: Draft, index: int, attempt: int = 0, tried: Sequence[str] = ()
    ) -> Request:
        # As long as the anchor, or length alone would give an outlier away.
        anchor = self.graph.texts[draft.anchor]
        anchor_words = max(len(anchor.split()), len(anchor) // CHARACTERS_PER_WORD)
        length = int(np.clip(anchor_words, FEWEST_WORDS, self.words))
        longest = CHARACTERS_PER_WORD * length + 40
        # With a subject to write on, a small model does not just define the category.
        fields = {
            "subject": {"type": "string", "maxLength": SUBJECT_CHARACTERS},
            "text": {"type": "string", "minLength": length, "maxLength": longest},
        }
        if rated := self.rates and bool(draft.shown):
            fields["strengths"] = fixed_list(STRENGTH, len(draft.shown))
        messages = render(
            self.prompt,
            domain=self.domain,
            # A small model that strayed from its category was rewording the anchor.
            anchored=rated or (bool(draft.shown) and not attempt),
            tried=tried,
            rated=rated,
            scale=SCALE,
            shown=[self.graph.texts[node] for node in draft.shown],
            category=draft.category,
            words=self.words,
            excerpt=min(self.words // 4 + 1, MOST_EXCERPT_WORDS),
            length=length,
        )
        max_tokens = SUBJECT_CHARACTERS + longest + 40
        return Request(*messages, record(**fields), max_tokens, 0.7, sample=attempt << 32 | index)

    def _judged(
        self, embed: Encode, drafts: dict[int, Draft], replies: dict[int, Reply | None]
    ) -> dict[int, Try]:
        tries = {}
        for index, reply in replies.items():
            draft = drafts[index]
            if not reply or not (text := reply["text"].strip()):
                continue
            if any(is_copy(text, self.graph.texts[node]) for node in draft.shown):
                continue
            whole = whole_sentences(text) if self._in_sentences else text
            strengths = reply.get("strengths", [])
            outlier = Outlier(draft.category, whole or text, draft.anchor, draft.shown, strengths)
            tries[index] = Try(outlier, reply["subject"].strip(), 0, finished=bool(whole))
        margins = self._margins(embed, [one.outlier for one in tries.values()]) if tries else []
        return {
            index: replace(one, margin=margin)
            for (index, one), margin in zip(tries.items(), margins, strict=True)
        }

    def _margins(self, embed: Encode, outliers: list[Outlier]) -> list[float]:
        """A category's rivals are the known classes, and the anchor unless a link is asked."""
        rows = [(one.text, one.category, self.graph.texts[one.anchor]) for one in outliers]
        vectors = embed([*self.classes, *chain(*rows)])
        classes, rest = np.split(vectors, [len(self.classes)])
        texts, categories, anchors = rest[::3], rest[1::3], rest[2::3]
        rivals = (texts @ classes.T).max(axis=1)
        if not self.rates:
            rivals = np.maximum(rivals, cosines(texts, anchors))
        return (cosines(texts, categories) - rivals).tolist()

    @cached_property
    def _in_sentences(self) -> bool:
        """Headlines and search queries are not."""
        sample = self.graph.texts[:: len(self.graph) // TEXTS_SAMPLED + 1]
        return sum(bool(whole_sentences(text)) for text in sample) > len(sample) / 2
