"""NodeSAFE's two penalties on how much logits differ between nodes."""

import torch

NORM_SHARE = 0.999


def norm_spread(logits: torch.Tensor) -> torch.Tensor:
    """Var ||z|| / mean ||z||, with its weight. It bounds the energy."""
    return NORM_SHARE * _spread(logits.norm(dim=1))


def sum_spread(logits: torch.Tensor) -> torch.Tensor:
    """Var sum(z) / |mean sum(z)|, with its weight. It stops nodes' logits from shifting apart."""
    return (1 - NORM_SHARE) * _spread(logits.sum(1))


def _spread(values: torch.Tensor) -> torch.Tensor:
    variance = values.var(correction=min(1, len(values) - 1))
    return variance / (values.detach().mean().abs() + 1e-8)
