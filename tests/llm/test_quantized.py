import torch
from torch import nn

from straynode.llm.quantized import Int8Linear, in_int8


@torch.inference_mode()
def test_int8_stays_near_float32_beside_a_huge_feature_and_no_token_affects_another():
    torch.manual_seed(0)
    layer, tokens = nn.Linear(128, 300), torch.randn(1, 6, 128)
    layer.weight[:, 5], tokens[..., 5], tokens[0, 3] = 0, 100, 0
    exact, rounded = layer(tokens), Int8Linear(layer)(tokens)
    # Unrotated, the huge feature would make the steps of rounding 0.8 wide, and this error 0.23.
    assert (rounded - exact).norm() / exact.norm() < 0.08
    assert torch.equal(rounded[0, 3], layer.bias)
    assert torch.equal(Int8Linear(layer)(tokens[:, 1:3]), rounded[:, 1:3])


def test_what_cannot_be_rounded_is_left_in_float32():
    model = in_int8(nn.Sequential(nn.Linear(64, 10), nn.Linear(10, 3)).bfloat16())
    assert [type(layer) for layer in model] == [Int8Linear, nn.Linear]
    assert model(torch.ones(2, 64)).dtype == torch.float32
