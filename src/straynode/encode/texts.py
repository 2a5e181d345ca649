"""Embeds texts with a frozen pretrained model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from straynode.encode.cache import Encode, cached_vectors
from straynode.encode.spec import EncoderSpec
from straynode.fingerprint import fingerprint, model_identity

# Raise this when the way that a vector is computed changes, to leave cached ones behind.
POOLING_VERSION = 1


def embed_texts(texts: Sequence[str], spec: EncoderSpec, cache: Path) -> np.ndarray:
    """One unit vector a text. `cache` is the workflow's cache folder."""

    def load() -> Encode:
        from straynode.encode.transformer import TransformerEncoder

        return TransformerEncoder(spec)

    return cached_vectors(texts, vectors_folder(spec, cache), load)


def vectors_folder(spec: EncoderSpec, cache: Path) -> Path:
    identity = spec.model_dump() | {"model": model_identity(spec.model), "pooling": POOLING_VERSION}
    return cache / "embeddings" / fingerprint(identity)
