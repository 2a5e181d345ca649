"""Runs a language model's linear layers in int8, on CPUs that have that and lack bfloat16."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM

from straynode.hardware import device, fast_dtype
from straynode.hub import load_pretrained

BLOCK = 32
LARGEST = 127
ROWS_AT_ONCE = 256


def load_for_inference(model: str, revision: str, rounded: bool) -> Any:
    """A causal language model in int8 if `rounded`, or else in the fastest floating-point type."""
    if rounded:  # read as stored, so that it is never whole in float32
        return in_int8(load_pretrained(AutoModelForCausalLM, model, revision, dtype="auto"))
    loaded = load_pretrained(AutoModelForCausalLM, model, revision, dtype=fast_dtype())
    return loaded.to(device()).eval()


class Int8Linear(nn.Module):
    """Each token and each row of weights has its own scale, so no token affects another."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.rotation, self.bias = _hadamard(BLOCK), layer.bias
        parts = [self._rounded(rows.float()) for rows in layer.weight.detach().split(ROWS_AT_ONCE)]
        self.integers, self.scales = (torch.cat(part) for part in zip(*parts, strict=True))

    def forward(self, inputs: Tensor) -> Tensor:
        integers, scales = self._rounded(inputs.flatten(end_dim=-2))
        outputs = torch._int_mm(integers, self.integers.T).float().mul_(scales).mul_(self.scales.T)
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], -1)

    def _rounded(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        # A few features are huge, and would leave the rest no precision. The same rotation of
        # inputs and weights spreads them out, and keeps the products.
        rotated = (rows.reshape(-1, BLOCK) @ self.rotation).view(rows.shape)
        scales = rotated.abs().amax(dim=1, keepdim=True).clamp_(min=1e-20).div_(LARGEST)
        return rotated.div_(scales).round_().to(torch.int8), scales


def in_int8(model: Any) -> Any:
    """The model, for inference only. What is not a linear layer is left in float32."""
    for parent in list(model.modules()):
        for name, layer in list(parent.named_children()):
            if type(layer) is nn.Linear and layer.in_features % BLOCK == 0:
                setattr(parent, name, Int8Linear(layer))
    return model.float().eval()


def int8_is_fastest() -> bool:
    """Without VNNI, torch multiplies integers in a plain loop."""
    in_float32 = device().type == "cpu" and fast_dtype() == torch.float32
    return in_float32 and bool(torch.cpu.get_capabilities().get("avx512_vnni"))


def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return matrix / size**0.5
