"""What is learned from a corpus to reduce any one text to what it says."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from heapq import nsmallest
from typing import Any, Self
from zlib import crc32

from straynode.text.boilerplate import learn_passages
from straynode.text.markup import is_html_corpus, to_plain
from straynode.text.passages import Matcher, Passage

PASSAGES_SHOWN, CHARACTERS_SHOWN = 20, 200
# So many earlier texts show how varied texts are, and leave a day's batch a share that counts.
CONTEXT = 1000


@dataclass(frozen=True)
class Cleaner:
    """`html` says that the corpus is written in HTML, and `passages` are its boilerplate."""

    html: bool = False
    passages: list[Passage] = field(default_factory=list)

    @classmethod
    def learn(cls, texts: list[str]) -> tuple[Self, list[str], dict[str, Any]]:
        """The cleaner, and what `clean_all` gives for `texts`."""
        html = is_html_corpus(list(set(texts)))
        plain = [to_plain(text, among_html=html) for text in texts]
        cleaner = cls(html, learn_passages(plain))
        return cleaner, *cleaner._without_passages(texts, plain)

    def extended(self, known: list[str], texts: list[str]) -> Self:
        """With the passages that the later `texts` bring. The `known` texts are clean already."""
        later = set(map(self.clean, texts))
        earlier = nsmallest(max(CONTEXT, len(later)), set(known), key=_checksum)
        found = learn_passages([*earlier, *later])
        matcher = Matcher(found)
        old, new = (
            Counter(number for text in some for number in matcher.remove(text)[1])
            for some in (earlier, later)
        )
        fresh = [passage for number, passage in enumerate(found) if new[number] > old[number]]
        return replace(self, passages=self.passages + fresh) if fresh else self

    def clean(self, text: str) -> str:
        return self._matcher.remove(to_plain(text, among_html=self.html))[0]

    def clean_all(self, texts: list[str]) -> tuple[list[str], dict[str, Any]]:
        """The cleaned texts, and the data checks that count what was removed."""
        plain = [to_plain(text, among_html=self.html) for text in texts]
        return self._without_passages(texts, plain)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        passages = [
            Passage(**fields | {key: tuple(fields[key]) for key in ("names", "fields")})
            for fields in saved["passages"]
        ]
        return cls(saved["html"], passages)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.passages)

    def _without_passages(
        self, texts: list[str], plain: list[str]
    ) -> tuple[list[str], dict[str, Any]]:
        cleaned, counts = [], Counter[int]()
        for text in plain:
            rest, cut = self._matcher.remove(text)
            cleaned.append(rest)
            counts.update(cut)
        commonest = sorted(counts, key=lambda number: (-counts[number], number))[:PASSAGES_SHOWN]
        return cleaned, {
            "empty_texts": cleaned.count(""),
            "texts_with_markup": sum(map(str.__ne__, texts, plain)),
            "texts_with_boilerplate": sum(map(str.__ne__, plain, cleaned)),
            "boilerplate": [
                {"passage": self.passages[number].shown[:CHARACTERS_SHOWN], "texts": counts[number]}
                for number in commonest
            ],
        }


def _checksum(text: str) -> tuple[int, str]:
    return crc32(text.encode(errors="replace")), text
