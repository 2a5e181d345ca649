"""Finds the texts that are longer than an encoder reads."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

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
        lengths = partial(_lengths_by_word, FileReader(layout, whole=True), {})
    else:
        lengths = partial(_lengths, Reader(layout))
    return lambda texts: (np.array(lengths(texts))[:, None] > layout.limit).astype(np.float32)


def _lengths(read: Reader, texts: Sequence[str]) -> list[int]:
    return [len(ids) for ids in read(texts, beyond_limit=1)]


def _lengths_by_word(read: FileReader, known: dict[str, int], texts: Sequence[str]) -> list[int]:
    """No token of a plain tokenizer spans a space, so each distinct word is tokenized once."""
    if len(known) > WORDS_REMEMBERED:
        known.clear()
    split = [text.split(" ") for text in read.prepared(texts)]
    new = list(set(chain.from_iterable(split)).difference(known))
    encodings = read.tokenizer.encode_batch_fast(new, add_special_tokens=False)
    known.update(zip(new, map(len, encodings), strict=True))
    around = read.tokenizer.num_special_tokens_to_add(is_pair=False)
    return [around + sum(map(known.__getitem__, words)) for words in split]
