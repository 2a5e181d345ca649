"""Pooled hidden states of a Hugging Face encoder or decoder."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModel, AutoModelForTextEncoding

from straynode.encode.layout import read_layout
from straynode.encode.pooling import load_layer, pool
from straynode.encode.progress import counted
from straynode.encode.spec import EncoderSpec
from straynode.encode.tokens import Reader, token_ids
from straynode.hardware import device, fast_dtype
from straynode.hub import load_from_folder, loading

# Small batches stay in the processor's cache; a GPU wants large ones.
BATCH_TOKENS = {"cpu": 2048, "cuda": 65536}
# Their plain model would want a decoder's input too.
T5_FAMILY = {"t5", "mt5", "umt5"}

# From hidden states and their mask to vectors.
Head = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


class TransformerEncoder:
    """Gives one unit vector a text. Threads can share it."""

    def __init__(self, spec: EncoderSpec) -> None:
        self.layout = layout = read_layout(spec)
        self.reader = Reader(layout)
        self.skipped = 0 if layout.pool_prefix else self.reader.prefix_length()
        config = load_from_folder(AutoConfig, layout.body, spec.model)
        loader = AutoModelForTextEncoding if config.model_type in T5_FAMILY else AutoModel
        model = load_from_folder(loader, layout.body, spec.model, dtype=fast_dtype())
        self.model = model.to(device()).eval()
        self.model.config.use_cache = False
        with loading(spec.model):
            self.layers = [load_layer(kind, folder, device()) for kind, folder in layout.layers]

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        return _vectors(self.model, self.reader(texts), self._head)

    def _head(self, hidden: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        # A text with no token of its own is left with its prefix.
        mask[mask.sum(1) > self.skipped, : self.skipped] = 0
        rows = torch.cat([pool(mode, hidden, mask) for mode in self.layout.pooling], dim=1)
        for layer in self.layers:
            rows = layer(rows)
        return rows[:, : self.layout.width]


def mean_pooled(model: Any, tokenizer: Any, texts: Sequence[str], max_tokens: int) -> np.ndarray:
    """One unit vector a text: the mean of the last hidden states over its tokens."""
    tokens = token_ids(tokenizer, texts, min(max_tokens, tokenizer.model_max_length))
    return _vectors(model, tokens, partial(pool, "mean"))


@torch.inference_mode()
def _vectors(model: Any, tokens: Sequence[Sequence[int]], head: Head) -> np.ndarray:
    vectors = np.empty((len(tokens), 0), np.float32)
    for batch in counted(batches_by_length(tokens, BATCH_TOKENS[model.device.type]), tokens):
        ids, mask = pad([tokens[row] for row in batch], model.device)
        hidden = model(input_ids=ids, attention_mask=mask).last_hidden_state
        rows = torch.nn.functional.normalize(head(hidden.float(), mask.float()))
        if not vectors.size:
            vectors = np.empty((len(tokens), rows.shape[1]), np.float32)
        vectors[batch] = rows.cpu().numpy()
    return vectors


def batches_by_length(tokens: Sequence[Sequence[int]], budget: int) -> Iterator[list[int]]:
    """Rows of like length together, so that little of a batch is padding."""
    waiting = sorted(range(len(tokens)), key=lambda row: -len(tokens[row]))
    start = 0
    while start < len(waiting):
        size = max(1, budget // len(tokens[waiting[start]]))
        yield waiting[start : start + size]
        start += size


def pad(rows: Sequence[Sequence[int]], target: torch.device) -> tuple[torch.Tensor, torch.Tensor]:
    """Token ids padded on the right, and the mask of the real ones."""
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(rows)
    return torch.from_numpy(ids).to(target), torch.from_numpy(mask).long().to(target)
