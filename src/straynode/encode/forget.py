"""Takes texts' vectors out of a cache, since much of a text can be recovered from its vector."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from straynode.encode.cache import DIGEST, digests_of, is_sound, store_shard
from straynode.files import SCRATCH, read_arrays, write_arrays
from straynode.fingerprint import hash_bytes

SHARDS = "*/*/" + "[0-9a-f]" * 2 * DIGEST.itemsize + ".safetensors"


def note_use(texts: Sequence[str], cache: Path, key: str) -> None:
    """Note which texts an artifact embeds. The note outlasts a kill, and the store's deletion."""
    digests = digests_of(texts).view(np.uint8)
    write_arrays(cache / "uses" / f"{key}.{hash_bytes(digests.tobytes())}", {"digests": digests})


def uses(cache: Path) -> dict[Path, str]:
    """Each note, and its artifact's key."""
    return {note: note.stem for note in cache.glob("uses/[!.]*")}


def digests_in(notes: Iterable[Path], texts: Iterable[str]) -> set[bytes]:
    digests = set(digests_of(list(texts)).tolist())
    for note in notes:
        with suppress(SafetensorError):
            digests.update(read_arrays(note)["digests"].view(DIGEST).tolist())
    return digests


def forget_vectors(unwanted: set[bytes], cache: Path) -> None:
    """By their texts' digests, whichever encoder made them. Other texts keep theirs."""
    if not unwanted:
        return
    for shard in sorted(cache.glob(SHARDS)):
        with suppress(SafetensorError):  # one that is cut short is deleted too
            with safe_open(shard, "numpy") as file:
                held = file.get_tensor("digests").view(DIGEST)
            kept = np.array([digest not in unwanted for digest in held.tolist()])
            if kept.all():
                continue
            if kept.any() and is_sound(shard, arrays := read_arrays(shard)):
                store_shard(shard.parent, held[kept], arrays["vectors"][kept])
        shard.unlink(missing_ok=True)
    for abandoned in cache.glob(f"embeddings/*/{SCRATCH}"):
        abandoned.unlink(missing_ok=True)
