"""Embeddings cached by text, so that only new texts reach the model."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from straynode.encode.progress import progress_bar, reach
from straynode.files import read_arrays, write_arrays

# Texts tokenized at once, and the most work that an interruption can lose.
SHARD_SIZE = 4096
DIGEST = np.dtype("S16")

Encode = Callable[[Sequence[str]], np.ndarray]


def cached_vectors(
    texts: Sequence[str],
    folder: Path | None,
    load: Callable[[], Encode],
    *,
    store: bool = True,
    shown: bool = True,
) -> np.ndarray:
    """Vectors for `texts`. `load` is called only if some are missing from `folder`, if any.

    Shards are immutable and named by their checksum, so runs can share a folder without locks.
    `store` is false for an encoder that calls `store_vectors` itself, and `shown` for one that is
    too quick to need a progress bar.
    """
    digests = digests_of(texts)
    wanted, first_row, rows = np.unique(digests, return_index=True, return_inverse=True)
    missing = np.ones(len(wanted), bool)
    vectors = np.empty((len(texts), 0), np.float32)

    def keep(places: np.ndarray, found: np.ndarray) -> None:
        nonlocal vectors
        if not vectors.size:
            vectors = np.empty((len(texts), found.shape[1]), np.float32)
        vectors[first_row[places]] = found
        missing[places] = False

    for shard in sorted(folder.glob("*.safetensors")) if folder else []:
        if missing.any() and (hit := _look_up(shard, wanted, missing)):
            keep(*hit)

    if missing.any():
        encode = load()
        todo = np.flatnonzero(missing)
        with progress_bar(len(todo) if shown else 0):
            for places in np.array_split(todo, -(-len(todo) // SHARD_SIZE)):
                batch = [texts[row] for row in first_row[places]]
                found = encode(batch)
                if folder and store:
                    store_vectors(folder, batch, found)
                keep(places, found)
                reach(len(todo) - int(missing.sum()))

    repeats = np.flatnonzero(first_row[rows] != np.arange(len(texts)))
    vectors[repeats] = vectors[first_row[rows[repeats]]]
    return vectors


def cached_share(texts: Sequence[str], folder: Path) -> float:
    wanted = np.unique(digests_of(texts))
    held = np.zeros(len(wanted), bool)
    for shard in folder.glob("*.safetensors") if len(wanted) else []:
        with suppress(SafetensorError, OSError):
            places, matches = _matches(shard, wanted)
            held[places[matches]] = True
    return held.sum() / max(1, len(wanted))


def store_vectors(folder: Path, texts: Sequence[str], vectors: np.ndarray) -> None:
    store_shard(folder, digests_of(texts), vectors)


def store_shard(folder: Path, digests: np.ndarray, vectors: np.ndarray) -> None:
    shard = {"digests": digests.view(np.uint8), "vectors": vectors}
    write_arrays(folder / f"{_checksum(**shard)}.safetensors", shard)


def is_sound(shard: Path, arrays: dict[str, np.ndarray]) -> bool:
    return _checksum(**arrays) == shard.stem


def _look_up(
    shard: Path, wanted: np.ndarray, missing: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The places in sorted `wanted` that a shard fills, and their vectors. Damage is a miss."""
    try:
        places, matches = _matches(shard, wanted)
        useful = matches & missing[places]
        if not useful.any():
            return None
        arrays = read_arrays(shard)
    except (SafetensorError, OSError):  # or it is a colleague's private one, or has just gone
        return None
    if not is_sound(shard, arrays):
        return None
    return places[useful], arrays["vectors"][useful]


def _matches(shard: Path, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each text of a shard, a place in sorted `wanted`, and whether it is the text there."""
    with safe_open(shard, "numpy") as file:
        held = file.get_tensor("digests").view(DIGEST)
    places = np.searchsorted(wanted, held).clip(max=len(wanted) - 1)
    return places, wanted[places] == held


def digests_of(texts: Sequence[str]) -> np.ndarray:
    return np.array([_digest(text.encode()) for text in texts], DIGEST)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[: DIGEST.itemsize]


def _checksum(digests: np.ndarray, vectors: np.ndarray) -> str:
    return _digest(digests.tobytes() + vectors.tobytes()).hex()
