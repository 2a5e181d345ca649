"""Texts as the tokens that an encoder reads."""

from collections.abc import Sequence
from threading import Lock
from typing import Any

from tokenizers import normalizers
from transformers import AutoTokenizer

from straynode.encode.layout import Layout
from straynode.hub import load_from_folder

# No token is this long in practice, so cutting first only spares the tokenizer a huge text.
CHARACTERS_PER_TOKEN = 32


class Reader:
    """A model's tokenizer, with its prefix, case and limit."""

    def __init__(self, layout: Layout) -> None:
        self.prefix, self.limit = layout.prefix, layout.limit
        self.tokenizer = load_from_folder(AutoTokenizer, layout.body, layout.model)
        if layout.lower_case:
            backend = self.tokenizer.backend_tokenizer
            steps = [normalizers.Lowercase(), backend.normalizer]
            backend.normalizer = normalizers.Sequence([step for step in steps if step is not None])
        # Each call sets the tokenizer's limit, which two threads must not do at once.
        self._lock = Lock()

    def __call__(self, texts: Sequence[str], beyond_limit: int = 0) -> list[list[int]]:
        prefixed = [self.prefix + text for text in texts]
        with self._lock:
            return token_ids(self.tokenizer, prefixed, self.limit + beyond_limit)

    def prefix_length(self) -> int:
        """The tokens that come before a text's own."""
        if not self.prefix:
            return 0
        [ids] = self([""])
        return len(ids) - (ids[-1] in self.tokenizer.all_special_ids)


def token_ids(tokenizer: Any, texts: Sequence[str], limit: int) -> list[list[int]]:
    cut = [text[: limit * CHARACTERS_PER_TOKEN] for text in texts]
    # Decoders add no special tokens, so an empty text would have none to pool.
    return [ids or [0] for ids in tokenizer(cut, truncation=True, max_length=limit).input_ids]
