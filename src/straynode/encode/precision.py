"""Chooses the precision in which a user's texts are embedded, at the fit and ever after."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from straynode.encode.bert import is_plain_bert
from straynode.encode.cache import cached_share
from straynode.encode.language import MULTILINGUAL
from straynode.encode.layout import read_layout
from straynode.encode.names import PARAPHRASES
from straynode.encode.spec import DEFAULT_MODEL, EncoderSpec
from straynode.encode.texts import embed_texts, has_gpu, vectors_folder

SAMPLED_TEXTS = 1000
# Embedding this share of the texts in float takes about as long as all of them in int8.
WORTH_FINISHING = 0.4
# How far int8 may move a vector, beside the distance between unrelated ones.
MOST_NOISE = 0.01


def with_precision(spec: EncoderSpec, texts: Sequence[str], cache: Path | None) -> EncoderSpec:
    """`auto` becomes the precision that most texts are cached in, or else the faster one here."""
    if (spec := as_cached(spec, texts, cache)).precision != "auto":
        return spec
    if has_gpu() or not is_plain_bert(read_layout(spec)):
        return spec.at("float")
    measured = spec.model in (DEFAULT_MODEL, MULTILINGUAL)
    return spec.at("int8" if measured or int8_noise(spec) < MOST_NOISE else "float")


def as_cached(spec: EncoderSpec, texts: Sequence[str], cache: Path | None) -> EncoderSpec:
    """So a project keeps its vectors when it moves to another kind of machine."""
    if spec.precision == "auto" and cache is not None:
        sample = texts[:: 1 + len(texts) // SAMPLED_TEXTS]
        for each in (spec.at("int8"), spec.at("float")):
            if 1 - cached_share(sample, vectors_folder(each, cache)) < WORTH_FINISHING:
                return each
    return spec


def int8_noise(spec: EncoderSpec) -> float:
    """Some models have a few huge activations, beside which 8 bits leave little of the others."""
    probes = [" and ".join(pair) for pair in PARAPHRASES]
    rough, vectors = embed_texts(probes, spec.at("int8")), embed_texts(probes, spec.at("float"))
    spread = np.square(vectors[:, None] - vectors).sum(2).mean()
    return float(np.square(rough - vectors).sum(1).mean() / spread) if spread else np.inf
