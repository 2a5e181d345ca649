"""Embeds texts with a frozen pretrained model."""

import shutil
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock

import numpy as np

from straynode.encode.bert import GRAPH_VERSION, BertEncoder, is_plain_bert
from straynode.encode.cache import Encode, cached_vectors
from straynode.encode.cut import cut_marker, maybe_cut
from straynode.encode.layout import read_layout
from straynode.encode.spec import EncoderSpec
from straynode.encode.tokens import FileReader
from straynode.extras import EXTRAS, missing, require
from straynode.fingerprint import fingerprint, model_files, model_identity
from straynode.hub import check_model

# Raise this when the way that a vector is computed changes, to leave cached ones behind.
POOLING_VERSION = 2
ENCODERS_KEPT = 2
# A CPU has embedded fewer before torch has loaded.
TEXTS_FOR_A_GPU = 200

_loading = Lock()


def embed_texts(texts: Sequence[str], spec: EncoderSpec, cache: Path | None = None) -> np.ndarray:
    """One unit vector a text. `cache` is the workflow's cache folder, if there is one."""
    folder = cache and vectors_folder(spec, cache)
    return cached_vectors(texts, folder, lambda: load_encoder(spec, len(texts)))


def load_encoder(spec: EncoderSpec, texts: int = TEXTS_FOR_A_GPU) -> Encode:
    """The encoder stays loaded, until its folder changes or others have taken its place."""
    stats = [(path.resolve(), path.stat()) for path in model_files(spec.model)]
    stamp = tuple((path, stat.st_size, stat.st_ctime_ns) for path, stat in stats)
    with _loading:
        on_gpu = spec.precision == "float" and texts >= TEXTS_FOR_A_GPU and has_gpu()
        return _loaded(spec, stamp, on_gpu)


def check_installed(spec: EncoderSpec) -> None:
    if missing(EXTRAS["torch"]) and not is_plain_bert(read_layout(spec)):
        require(f"the encoder {spec.model}", *EXTRAS["torch"])


def check_loadable(spec: EncoderSpec) -> None:
    """Raise what loading would, as far as that shows without reading the weights."""
    if is_plain_bert(layout := read_layout(spec)):
        FileReader(layout)
    else:
        check_model(layout.body, spec.model, generates=False)


def count_cut(texts: Sequence[str], spec: EncoderSpec, cache: Path | None = None) -> int:
    """How many of the texts have more tokens than the encoder reads."""
    layout, in_any_precision = read_layout(spec), spec.at("float")
    folder = cache and cache / "cut" / vectors_folder(in_any_precision, cache).name
    long, load = maybe_cut(texts, layout), partial(cut_marker, layout)
    return int(cached_vectors(long, folder, load, shown=False).sum())


def has_gpu() -> bool:
    """torch is slow to import, so it is asked only where a GPU's driver is installed."""
    if not any(map(shutil.which, ["nvidia-smi", "rocm-smi"])) or missing(EXTRAS["torch"]):
        return False
    from straynode.hardware import device

    return device().type == "cuda"


def vectors_folder(spec: EncoderSpec, cache: Path) -> Path:
    """float32 and bfloat16 agree so closely that they share one."""
    identity = spec.model_dump(exclude={"precision"})
    identity |= {"model": model_identity(spec.model), "version": POOLING_VERSION}
    if spec.precision == "int8":
        identity["int8"] = GRAPH_VERSION
    return cache / "embeddings" / fingerprint(identity)


@lru_cache(ENCODERS_KEPT)
def _loaded(spec: EncoderSpec, stamp: object, on_gpu: bool) -> Encode:
    """`auto` is left only by the research workflow, which runs the model as its authors do."""
    prefers_torch = (spec.precision == "auto" or on_gpu) and not missing(EXTRAS["torch"])
    if spec.precision == "int8" or (not prefers_torch and is_plain_bert(read_layout(spec))):
        return BertEncoder(spec)
    check_installed(spec)
    from straynode.encode.transformer import TransformerEncoder

    return TransformerEncoder(spec)
