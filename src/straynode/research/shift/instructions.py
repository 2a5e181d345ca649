"""InstructGLM's prompts, as token ids. Node v is the negative id -1 - v."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from straynode.graph.model import Graph
from straynode.llm.prompts import render

MOST_HOPS = 3
TITLE_WORDS = 10
# Quoted text cannot hold this character, so it cannot pose as a node.
NODE_MARK = "\0"

Example = tuple[list[int], list[int]]


@dataclass(frozen=True, eq=False)
class Instructions:
    """`spec` is the config's `shift.instructglm`. No prompt shows a label."""

    graph: Graph
    tokenizer: Any
    template: Path
    domain: str
    classes: list[str]
    spec: Mapping[str, Any]

    def answer(self, text: str) -> list[int]:
        return self._encode(f" {text}\n")

    def question(self, node: int) -> list[int]:
        """The prompt for a test node: its text, and its neighbours with their titles."""
        neighbours = np.random.default_rng(node).permutation(self._ring(node, 1))
        return self._prompt(node, 1, neighbours.tolist(), titles=True)

    def examples(self, node: int, rng: np.random.Generator) -> Iterator[Example]:
        """A random classification prompt for a training node, and sometimes a link prompt.

        With 0 hops the prompt is graph-free.
        """
        hops, titles = int(rng.integers(MOST_HOPS + 1)), bool(rng.integers(2))
        ring = rng.permutation(self._ring(node, hops)).tolist() if hops else []
        name = self.classes[self.graph.labels[node]]
        yield self._prompt(node, hops, ring, titles), self.answer(name)
        if rng.random() < self.spec["link_share"]:
            hops = hops or 1
            ring = rng.permutation(self._ring(node, hops)).tolist()
            candidate = ring[0] if ring and rng.integers(2) else int(rng.integers(len(self.graph)))
            others = [other for other in ring if other != candidate]
            linked = "yes" if candidate in ring else "no"
            yield self._prompt(node, hops, others, titles, candidate), self.answer(linked)

    def _ring(self, node: int, hops: int) -> np.ndarray:
        """The nodes exactly `hops` away."""
        seen = ring = np.array([node])
        for _ in range(hops):
            ring = np.setdiff1d(self.graph.adjacency[ring].indices, seen)
            seen = np.concatenate([seen, ring])
        return ring

    def _prompt(
        self, node: int, hops: int, near: list[int], titles: bool, candidate: int | None = None
    ) -> list[int]:
        """The prompt with as many of the nodes `near` as fit in `max_tokens`."""
        start = [] if self.tokenizer.bos_token_id is None else [self.tokenizer.bos_token_id]

        def tokens(count: int) -> list[int]:
            parts = render(
                self.template,
                domain=self.domain,
                classes=self.classes,
                texts=self.graph.texts,
                token=lambda other: f"{NODE_MARK}{other}{NODE_MARK}",
                words=self.spec["words"],
                title_words=TITLE_WORDS,
                centre=node,
                hops=hops,
                neighbours=near[:count],
                titles=titles,
                candidate=candidate,
            )
            ids = list(start)
            for place, piece in enumerate("\n".join(parts).split(NODE_MARK)):
                ids += [-1 - int(piece)] if place % 2 else self._encode(piece)
            return ids

        limit = self.spec["max_tokens"]
        counts = range(1, min(len(near), limit) + 1)
        return tokens(bisect_right(counts, limit, key=lambda count: len(tokens(count))))

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
