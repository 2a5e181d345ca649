"""Texts as the tokens that an encoder reads."""

import re
from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import Any

from tokenizers import Tokenizer, normalizers

from straynode.encode.layout import Layout, settings_in
from straynode.hub import load_from_folder, loading

# No token is this long in practice, so cutting first only spares the tokenizer a huge text.
CHARACTERS_PER_TOKEN = 32
BERT_CLASSES = {"BertTokenizer", "BertTokenizerFast"}
FILE_CLASSES = {"PreTrainedTokenizerFast", "TokenizersBackend"}
SPLITS_AT_SPACES = re.compile(rb'"type":\s*"(BertPreTokenizer|WhitespaceSplit)"')


def has_plain_tokenizer(body: Path) -> bool:
    """Whether `FileReader` gives the tokens that transformers would, and splits at spaces."""
    settings, file = settings_in(body / "tokenizer_config.json"), body / "tokenizer.json"
    return (
        file.is_file()
        and _tokenizer_class(body) in BERT_CLASSES | FILE_CLASSES
        and settings.get("truncation_side", "right") == "right"
        and not (body / "added_tokens.json").exists()
        and SPLITS_AT_SPACES.search(file.read_bytes()) is not None
    )


class FileReader:
    """A `Reader` that does without transformers. With `whole`, it cuts no text at the limit."""

    def __init__(self, layout: Layout, *, whole: bool = False) -> None:
        self.prefix, self.limit = layout.prefix, layout.limit
        with loading(layout.model):
            self.tokenizer = Tokenizer.from_buffer((layout.body / "tokenizer.json").read_bytes())
        if _tokenizer_class(layout.body) in BERT_CLASSES:
            # For these, transformers goes by the settings where they differ from the file.
            settings = settings_in(layout.body / "tokenizer_config.json")
            self.tokenizer.normalizer = normalizers.BertNormalizer(
                handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
                strip_accents=settings.get("strip_accents"),
                lowercase=settings.get("do_lower_case", True),
            )
        if layout.lower_case:
            _lower_case(self.tokenizer)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        if not whole:
            self.tokenizer.enable_truncation(self.limit)

    def __call__(self, texts: Sequence[str]) -> list[list[int]]:
        if len(prepared := self.prepared(texts)) == 1:  # which is not worth waking a thread pool
            return [self.tokenizer.encode(prepared[0]).ids or [0]]
        return [encoding.ids or [0] for encoding in self.tokenizer.encode_batch_fast(prepared)]

    def prepared(self, texts: Sequence[str]) -> list[str]:
        return [(self.prefix + text)[: self.limit * CHARACTERS_PER_TOKEN] for text in texts]


class Reader:
    """A model's tokenizer, with its prefix, case and limit."""

    def __init__(self, layout: Layout) -> None:
        from transformers import AutoTokenizer

        self.prefix, self.limit = layout.prefix, layout.limit
        self.tokenizer = load_from_folder(AutoTokenizer, layout.body, layout.model)
        if layout.lower_case:
            _lower_case(self.tokenizer.backend_tokenizer)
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


def _lower_case(tokenizer: Tokenizer) -> None:
    steps = [normalizers.Lowercase(), tokenizer.normalizer]
    tokenizer.normalizer = normalizers.Sequence([step for step in steps if step is not None])


def _tokenizer_class(body: Path) -> str | None:
    if named := settings_in(body / "tokenizer_config.json").get("tokenizer_class"):
        return named
    config = settings_in(body / "config.json")
    is_bert = config.get("model_type") == "bert"
    return config.get("tokenizer_class") or ("BertTokenizer" if is_bert else None)
