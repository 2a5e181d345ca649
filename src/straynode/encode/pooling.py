"""From a transformer's hidden states to one vector a text."""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from straynode.files import read_json

Layer = Callable[[Tensor], Tensor]


def pool(mode: str, hidden: Tensor, mask: Tensor) -> Tensor:
    """`mask` is 1 for the tokens that count, and 0 for the others. Padding is on the right."""
    places = torch.arange(1, mask.shape[1] + 1, device=mask.device)
    if mode in ("cls", "lasttoken"):
        chosen = (mask if mode == "cls" else mask * places).argmax(1)
        return hidden[torch.arange(len(hidden)), chosen]
    if mode == "max":
        return hidden.masked_fill(mask[..., None] == 0, -torch.inf).amax(1)
    weights = mask * places if mode == "weightedmean" else mask
    total = weights.sum(1, keepdim=True)
    divisor = total.sqrt() if mode == "mean_sqrt_len_tokens" else total
    return torch.einsum("bt,btd->bd", weights, hidden) / divisor


def load_layer(kind: str, folder: Path, target: torch.device) -> Layer:
    """A layer that follows the pooling, from the folder that sentence-transformers saved."""
    if kind == "Normalize":
        return functional.normalize
    if kind == "Dropout":
        return nn.Identity()
    weights = {name: tensor.to(target, torch.float32) for name, tensor in _weights(folder).items()}
    if kind == "LayerNorm":
        scale, shift = weights["norm.weight"], weights["norm.bias"]
        return lambda rows: functional.layer_norm(rows, scale.shape, scale, shift)
    return _dense(folder, weights)


def _dense(folder: Path, weights: dict[str, Tensor]) -> Layer:
    settings = read_json(folder / "config.json")
    named = settings.get("activation_function", "torch.nn.Tanh")
    # The name is looked up and never imported, so that a model's files cannot run code.
    name = named.rpartition(".")[2]
    if not named.startswith("torch.") or name not in ["Identity", *nn.modules.activation.__all__]:
        raise ValueError(f"{folder.name} has the unknown activation {named}")
    activation = getattr(nn, name)()

    def dense(rows: Tensor) -> Tensor:
        linear = functional.linear(rows, weights["linear.weight"], weights.get("linear.bias"))
        if not settings.get("use_residual"):
            return activation(linear)
        resize = weights.get("residual.weight")
        return activation(linear) + (rows if resize is None else functional.linear(rows, resize))

    return dense


def _weights(folder: Path) -> dict[str, Tensor]:
    if (folder / "model.safetensors").is_file():
        return load_file(folder / "model.safetensors")
    return torch.load(folder / "pytorch_model.bin", map_location="cpu", weights_only=True)
