"""Link strengths from the encoder, for when no LLM at hand can judge them.

A rating is a row (outlier, other node, strength). Outlier i is node `len(graph) + i`.
"""

import numpy as np

from straynode.encode.cosine import cosines
from straynode.outliers.candidates import candidate_pairs

# Strengths 2 to 5 begin where a pair is more alike than these shares of the graph's random pairs.
# Cosines themselves would mean something else with every encoder and collection.
QUANTILES = (0.7, 0.9, 0.99, 0.999)
RANDOM_PAIRS = 20_000


def strength_bounds(features: np.ndarray) -> np.ndarray:
    """The cosines at which strengths 2 to 5 begin."""
    first, second = np.random.default_rng(0).integers(len(features), size=(2, RANDOM_PAIRS))
    apart = first != second
    return np.quantile(cosines(features[first[apart]], features[second[apart]]), QUANTILES)


def rate_by_encoder(
    features: np.ndarray,
    outlier_features: np.ndarray,
    subgraphs: list[list[int]],
    neighbours: int,
    seed: int,
) -> np.ndarray:
    """Each outlier against its subgraph, and against the `neighbours` nearest nodes of each kind.

    These ratings cost nothing, so as many random outliers are rated too: the nearest ones are
    nearly all links, and would not show a predictor where links end.
    """
    size, count = len(features), len(outlier_features)
    shown = [(size + index, node) for index, nodes in enumerate(subgraphs) for node in nodes]
    drawn = np.random.default_rng(seed).integers(count, size=count * neighbours)
    pairs = np.vstack(
        [
            np.array(shown, np.int64).reshape(-1, 2),
            size + np.column_stack([np.arange(count).repeat(neighbours), drawn]),
            candidate_pairs(features, outlier_features, neighbours),
        ]
    )
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]])[:, ::-1], axis=0)
    vectors = np.vstack([features, outlier_features])
    similarity = cosines(vectors[pairs[:, 0]], vectors[pairs[:, 1]])
    return np.column_stack([pairs, 1 + strength_bounds(features).searchsorted(similarity)])
