"""Mean-pooled hidden states of a Hugging Face encoder or decoder."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from straynode.encode.spec import EncoderSpec
from straynode.hardware import device, fast_dtype
from straynode.hub import load_pretrained

# Small batches stay in the processor's cache; a GPU wants large ones.
BATCH_TOKENS = {"cpu": 2048, "cuda": 65536}
# No token is this long in practice, so cutting first only spares the tokenizer a huge text.
CHARACTERS_PER_TOKEN = 32


class TransformerEncoder:
    def __init__(self, spec: EncoderSpec) -> None:
        self.spec = spec
        self.tokenizer = load_pretrained(AutoTokenizer, spec.model, spec.revision)
        model = load_pretrained(AutoModel, spec.model, spec.revision, dtype=fast_dtype())
        self.model = model.to(device()).eval()

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        prefixed = [self.spec.prefix + text for text in texts]
        return mean_pooled(self.model, self.tokenizer, prefixed, self.spec.max_tokens)


@torch.inference_mode()
def mean_pooled(model: Any, tokenizer: Any, texts: Sequence[str], max_tokens: int) -> np.ndarray:
    """One unit vector a text: the mean of the last hidden states over its tokens."""
    limit = min(max_tokens, tokenizer.model_max_length)
    cut = [text[: limit * CHARACTERS_PER_TOKEN] for text in texts]
    # Decoders add no special tokens, so an empty text would have none to pool.
    tokens = [ids or [0] for ids in tokenizer(cut, truncation=True, max_length=limit).input_ids]
    vectors = np.empty((len(texts), model.config.hidden_size), np.float32)
    for batch in batches_by_length(tokens, BATCH_TOKENS[model.device.type]):
        ids, mask = pad([tokens[row] for row in batch], model.device)
        hidden = model(input_ids=ids, attention_mask=mask).last_hidden_state
        total = torch.einsum("bt,btd->bd", mask.float(), hidden.float())
        vectors[batch] = torch.nn.functional.normalize(total).cpu().numpy()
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
