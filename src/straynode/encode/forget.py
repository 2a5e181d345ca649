"""Takes texts' vectors out of a cache, since much of a text can be recovered from its vector."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from straynode.encode.cache import DIGEST, digests_of, is_sound, store_shard
from straynode.files import read_arrays

SHARDS = "*/*/" + "[0-9a-f]" * 2 * DIGEST.itemsize + ".safetensors"


def forget_vectors(texts: Sequence[str], cache: Path) -> None:
    """Whichever encoder made them. Other texts keep theirs."""
    unwanted = set(digests_of(texts).tolist())
    for shard in sorted(cache.glob(SHARDS)) if unwanted else []:
        with suppress(SafetensorError):  # one that is cut short is deleted too
            with safe_open(shard, "numpy") as file:
                held = file.get_tensor("digests").view(DIGEST)
            kept = np.array([digest not in unwanted for digest in held.tolist()])
            if kept.all():
                continue
            if kept.any() and is_sound(shard, arrays := read_arrays(shard)):
                store_shard(shard.parent, held[kept], arrays["vectors"][kept])
        shard.unlink(missing_ok=True)
