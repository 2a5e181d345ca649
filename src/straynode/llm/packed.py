"""Runs a causal language model on several sequences at once, with no padding.

The new tokens of all sequences are laid end to end, so the linear layers see one dense matrix.
Attention is replaced by a function that keeps each sequence's keys and values in a slot.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface

from straynode.errors import InputError

ATTENTION = "straynode_packed"
BLOCK_TOKENS = 32


@dataclass
class Memory:
    """For each layer, keys and values by slot, head and position."""

    layers: list[Tensor]

    def copy(self, source: int, target: int, length: int) -> None:
        for layer in self.layers:
            layer[:, target, :, :length] = layer[:, source, :, :length]

    def lengthen(self, length: int) -> None:
        for index, layer in enumerate(self.layers):
            if (short := length - layer.shape[3]) > 0:
                self.layers[index] = pad(layer, (0, 0, 0, short))


class PackedModel:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.config = config = model.config.get_text_config()
        kinds = set(getattr(config, "layer_types", None) or ())
        if not model.is_backend_compatible() or kinds - {"full_attention", "sliding_attention"}:
            raise InputError(
                f"the provider transformers cannot run {config.model_type} models: "
                "serve this one, and use the provider openai-compatible"
            )
        AttentionInterface.register(ATTENTION, _attend)
        model.set_attn_implementation(ATTENTION)
        self.context: int = config.max_position_embeddings
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = getattr(config, "head_dim", 0) or config.hidden_size // config.num_attention_heads
        self._shape = (config.num_hidden_layers, 2, heads, width)
        self.bytes_a_token = torch.Size(self._shape).numel() * model.dtype.itemsize

    def allocate(self, slots: int, length: int) -> Memory:
        layers, kinds, heads, width = self._shape
        shape = (kinds, slots, heads, _whole_blocks(length), width)
        weights = next(self.model.parameters())
        return Memory([weights.new_zeros(shape) for _ in range(layers)])

    @torch.inference_mode()
    def forward(
        self, memory: Memory, first: int, starts: Sequence[int], tokens: Sequence[Sequence[int]]
    ) -> Tensor:
        """Write `tokens[i]` to slot `first + i` from `starts[i]`; logits for each one's last."""
        device = self.model.device
        lengths = [len(new) for new in tokens]
        places = [
            (slot, offset, starts[slot] + offset, token)
            for slot, new in enumerate(tokens)
            for offset, token in enumerate(new)
        ]
        last = [total - 1 for total in accumulate(lengths)]
        # CPU kernels round a lone row or a ragged run of keys differently, which would make a reply
        # depend on its batch. A lone query is also twice as slow as two.
        places *= 2 if len(places) == 1 else 1
        last *= 2 if len(last) == 1 else 1
        end = _whole_blocks(max(map(sum, zip(starts, lengths, strict=True))))
        queries = torch.tensor(starts)[:, None] + torch.arange(max(2, *lengths))

        memory.lengthen(end)
        slots, offsets, positions, ids = torch.tensor(places, device=device).T
        layers = [layer[:, first : first + len(tokens), :, :end] for layer in memory.layers]
        distance = (queries[:, None, :, None] - torch.arange(end)).to(device)
        output = self.model(
            input_ids=ids[None],
            position_ids=positions[None],
            use_cache=False,
            logits_to_keep=torch.tensor(last, device=device),
            packed_step=_Step(layers, slots, offsets, positions, distance, {}),
        )
        return output.logits[0, : len(tokens)]


def _whole_blocks(length: int) -> int:
    return -(-length // BLOCK_TOKENS) * BLOCK_TOKENS


@dataclass
class _Step:
    layers: list[Tensor]
    slots: Tensor
    offsets: Tensor
    positions: Tensor
    distance: Tensor  # how far each key lies behind each query
    masks: dict[int | None, Tensor]

    def mask(self, window: int | None, groups: int) -> Tensor:
        if window not in self.masks:
            hidden = (self.distance < 0) | (self.distance >= (window or torch.inf))
            mask = torch.zeros_like(hidden, dtype=self.layers[0].dtype).masked_fill(
                hidden, -torch.inf
            )
            self.masks[window] = mask.repeat(1, 1, groups, 1)
        return self.masks[window]


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    packed_step: _Step,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    if options.get("softcap") or options.get("s_aux") is not None:
        raise InputError(
            "this model's attention is not supported: use the provider openai-compatible"
        )
    step = packed_step
    keys, values = step.layers[module.layer_idx]
    keys[step.slots, :, step.positions] = key[0].transpose(0, 1)
    values[step.slots, :, step.positions] = value[0].transpose(0, 1)
    rows, shared_heads, _, width = keys.shape
    queries = query.new_zeros(rows, query.shape[1], step.distance.shape[2], width)
    queries[step.slots, :, step.offsets] = query[0].transpose(0, 1)
    # Heads that share keys become further queries of one head, so that the keys are read once.
    attended = scaled_dot_product_attention(
        queries.view(rows, shared_heads, -1, width),
        keys,
        values,
        attn_mask=step.mask(sliding_window, query.shape[1] // shared_heads),
        scale=scaling,
    )
    return attended.reshape(queries.shape)[step.slots, :, step.offsets][None], None
