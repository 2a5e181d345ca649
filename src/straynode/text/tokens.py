"""A text as passages are compared: its words, without case, punctuation, numbers or addresses."""

import unicodedata
from functools import cached_property

import regex

from straynode.text.terms import ADDRESS, UNSPACED, spaced

# Where a clause ends. Between two words of a script without spaces, a space is such a place.
BREAK = regex.compile(
    r"[.,;:!?)\]][\"'*)\]]*(?=\s)|\s[-\u2013\u2014/]+(?=\s)|[\n\t|\u0964\u060c\u061f\u3001\u3002\u3011"
    rf"\uff01\uff09\uff0c\uff1a\uff1b\uff1f]|(?<=[{UNSPACED}]) +(?=[{UNSPACED}])"
)


class _Folding(dict[int, str]):
    """One character for one, so that places in the folded text are places in the original."""

    def __missing__(self, code: int) -> str:
        kind = unicodedata.category(chr(code))[0]
        self[code] = chr(code).lower()[0] if kind in "LM" else "0" if kind == "N" else " "
        return self[code]


_FOLDING = _Folding()


class Tokens:
    def __init__(self, text: str) -> None:
        self.text = text
        if "@" in text or "://" in text:
            text = ADDRESS.sub(lambda address: "0" * len(address[0]), text)
        self._folded = text.translate(_FOLDING)
        self.words = self._all = spaced(self._folded).split()
        if "0" in self._folded:
            self.words = [word for word in self._all if "0" not in word]

    @cached_property
    def starts(self) -> list[int]:
        """Where each word starts in the text, and then the text's length."""
        starts, at, find = [], 0, self._folded.find
        for word in self._all:
            at = find(word, at)
            if "0" not in word:
                starts.append(at)
            at += len(word)
        return [*starts, len(self.text)]

    def end(self, word: int) -> int:
        return self.starts[word] + len(self.words[word]) if word >= 0 else 0

    def breaks_before(self, word: int) -> list[int]:
        """Where clauses end between `word` and the one before it."""
        low, high = self.end(word - 1), self.starts[word]
        return [
            found.end() for found in BREAK.finditer(self.text, low, high + 1) if found.end() <= high
        ]

    def opens_clause(self, word: int) -> bool:
        return word in (0, len(self.words)) or bool(self.breaks_before(word))

    def is_capital(self, word: int) -> bool:
        """Or in a script that has no capitals."""
        return word < len(self.words) and not self.text[self.starts[word]].islower()
