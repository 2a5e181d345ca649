"""Edge completion: the search for candidates, and the predictors that score them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import generated
import numpy as np
import torch
from measure import ARXIV, CORA, Rows, compared, measured
from torch import nn

from straynode.encode.cosine import exact_nearest
from straynode.hardware import device, fast_dtype
from straynode.outliers.candidates import INDEX_FROM_OUTLIERS, candidate_pairs
from straynode.outliers.predictor import PAIRS_AT_ONCE, EdgePredictor
from straynode.outliers.spec import OutlierSpec

DEFAULTS = OutlierSpec()
TUNED_WIDTH = 576


def rows(_: Path) -> Rows:
    """With the default number of outliers, and with the paper's share of the nodes."""
    small, large = CORA[0], ARXIV[0]
    cases = [
        (small, DEFAULTS.limit),
        *((size, int(DEFAULTS.share * size)) for size in (small, large)),
    ]
    for nodes, outliers in cases:
        ours, plain, reduced = (
            measured(scoring, nodes, outliers, way, repeats=7)[0]
            for way in (None, torch.float32, fast_dtype())
        )
        yield compared(f"Edge scoring, {outliers:,} outliers among {nodes:,} nodes", ours, plain)
        yield compared("… against the baseline in the same precision", ours, reduced)
    for outliers in (DEFAULTS.limit, 2 * INDEX_FROM_OUTLIERS):
        cost, pairs = measured(searching, large, outliers)
        path = f"Candidates for {outliers:,} outliers among {large:,} nodes"
        yield path, cost, "", f"recall {recall(pairs, large, outliers):.1%}"


def scoring(nodes: int, outliers: int, baseline: torch.dtype | None) -> Callable[[], object]:
    """As in a run, only the nodes that are candidates have vectors."""
    torch.manual_seed(0)
    count = outliers * DEFAULTS.candidates
    own = nodes + torch.arange(outliers).repeat_interleave(2 * DEFAULTS.candidates)
    partners = torch.stack(
        [torch.randint(nodes, [count]), nodes + torch.randint(outliers, [count])]
    )
    used, pairs = torch.column_stack([own, partners.T.flatten()]).unique(return_inverse=True)
    vectors, model = torch.randn(len(used), TUNED_WIDTH), EdgePredictor(TUNED_WIDTH).to(device())
    if baseline is None:
        return partial(model.probabilities, vectors.numpy(), pairs.numpy())
    hidden = model.output.in_features
    joined = nn.Sequential(nn.Linear(2 * TUNED_WIDTH, hidden), nn.ReLU(inplace=True), model.output)
    joined.to(device(), baseline)

    @torch.inference_mode()
    def concatenated() -> torch.Tensor:
        rows, chunks = vectors.to(device(), baseline), pairs.to(device()).split(PAIRS_AT_ONCE)
        ends = (rows.index_select(0, chunk.flatten()).view(len(chunk), -1) for chunk in chunks)
        return torch.cat(list(map(joined, ends))).sigmoid().cpu()

    return concatenated


def searching(nodes: int, outliers: int) -> Callable[[], np.ndarray]:
    return partial(candidate_pairs, *_vectors(nodes, outliers), DEFAULTS.candidates)


def recall(pairs: np.ndarray, nodes: int, outliers: int) -> float:
    """The share of the outliers' nearest real nodes that are among `pairs`."""
    nearest = exact_nearest(*_vectors(nodes, outliers), DEFAULTS.candidates)
    wanted = (nodes + np.arange(outliers))[:, None] << 32 | nearest
    return float(np.isin(wanted, pairs[:, 0] << 32 | pairs[:, 1]).mean())


def _vectors(nodes: int, outliers: int) -> list[np.ndarray]:
    labels = np.arange(nodes + outliers) % generated.CLASSES
    return np.split(generated.vectors(labels, np.random.default_rng(1)), [nodes])
