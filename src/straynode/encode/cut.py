"""Finds the texts that are longer than an encoder reads."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from straynode.encode.cache import Encode
from straynode.encode.layout import Layout
from straynode.encode.tokens import FileReader, Reader, has_plain_tokenizer

# More than the tokens that any tokenizer puts around a text.
SPECIAL_TOKENS = 8
WORDS_REMEMBERED = 1_000_000


def maybe_cut(texts: Sequence[str], layout: Layout) -> list[str]:
    """A token takes at least a byte."""
    room = layout.limit - SPECIAL_TOKENS - len(layout.prefix.encode())
    return [text for text in texts if len(text.encode()) > room]


def cut_marker(layout: Layout) -> Encode:
    """Gives a column that is 1 for each text that is cut."""
    if has_plain_tokenizer(layout.body):
        lengths = _WordLengths(FileReader(layout, whole=True)).of_texts
    else:
        lengths = partial(_lengths, Reader(layout))
    return lambda texts: (np.array(lengths(texts))[:, None] > layout.limit).astype(np.float32)


def _lengths(read: Reader, texts: Sequence[str]) -> list[int]:
    return [len(ids) for ids in read(texts, beyond_limit=1)]


class _WordLengths(dict[str, int]):
    """No token of a plain tokenizer spans a space, so each distinct word is tokenized once."""

    def __init__(self, read: FileReader) -> None:
        self.read = read

    def of_texts(self, texts: Sequence[str]) -> list[int]:
        if len(self) > WORDS_REMEMBERED:
            self.clear()
        around, length = self.read.tokenizer.num_special_tokens_to_add(False), self.__getitem__
        return [around + sum(map(length, text.split(" "))) for text in self.read.prepared(texts)]

    def __missing__(self, word: str) -> int:
        self[word] = length = len(self.read.tokenizer.encode(word, add_special_tokens=False))
        return length
