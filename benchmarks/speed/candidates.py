"""The search for the nodes that an outlier may be linked to."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import generated
import numpy as np
from measure import ARXIV, Rows, measured

from straynode.encode.cosine import exact_nearest
from straynode.outliers.candidates import INDEX_FROM_OUTLIERS, candidate_pairs
from straynode.outliers.spec import OutlierSpec

DEFAULTS = OutlierSpec()


def rows(_: Path) -> Rows:
    large = ARXIV[0]
    for outliers in (DEFAULTS.limit, 2 * INDEX_FROM_OUTLIERS):
        cost, pairs = measured(searching, large, outliers)
        path = f"Candidates for {outliers:,} outliers among {large:,} nodes"
        yield path, cost, "", f"recall {recall(pairs, large, outliers):.1%}"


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
