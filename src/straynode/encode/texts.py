"""Embeds texts with a frozen pretrained model."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np

from straynode.encode.cache import Encode, cached_vectors
from straynode.encode.layout import read_layout
from straynode.encode.spec import EncoderSpec
from straynode.fingerprint import fingerprint, model_files, model_identity

# Raise this when the way that a vector is computed changes, to leave cached ones behind.
POOLING_VERSION = 2
ENCODERS_KEPT = 2
# More than the tokens that any tokenizer puts around a text.
SPECIAL_TOKENS = 8

_loading = Lock()


def embed_texts(texts: Sequence[str], spec: EncoderSpec, cache: Path | None = None) -> np.ndarray:
    """One unit vector a text. `cache` is the workflow's cache folder, if there is one."""
    return cached_vectors(texts, cache and vectors_folder(spec, cache), lambda: load_encoder(spec))


def load_encoder(spec: EncoderSpec) -> Encode:
    """The encoder stays loaded, until its folder changes or others have taken its place."""
    stats = [(path.resolve(), path.stat()) for path in model_files(spec.model)]
    stamp = tuple((path, stat.st_size, stat.st_ctime_ns) for path, stat in stats)
    with _loading:
        return _loaded(spec, stamp)


def count_cut(texts: Sequence[str], spec: EncoderSpec, cache: Path | None = None) -> int:
    """How many of the texts have more tokens than the encoder reads."""
    layout = read_layout(spec)
    # A token takes at least a byte.
    room = layout.limit - SPECIAL_TOKENS - len(layout.prefix.encode())
    long = [text for text in texts if len(text.encode()) > room]

    def load() -> Encode:
        from straynode.encode.tokens import Reader

        read = Reader(layout)
        return lambda some: np.array(
            [[len(ids) > layout.limit] for ids in read(some, beyond_limit=1)], np.float32
        )

    folder = cache and cache / "cut" / vectors_folder(spec, cache).name
    return int(cached_vectors(long, folder, load).sum())


def vectors_folder(spec: EncoderSpec, cache: Path) -> Path:
    identity = spec.model_dump() | {"model": model_identity(spec.model), "version": POOLING_VERSION}
    return cache / "embeddings" / fingerprint(identity)


@lru_cache(ENCODERS_KEPT)
def _loaded(spec: EncoderSpec, stamp: object) -> Encode:
    from straynode.encode.transformer import TransformerEncoder

    return TransformerEncoder(spec)
