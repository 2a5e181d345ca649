"""What takes the place of an LLM's outliers, to show how much of their gain is their own."""

import numpy as np

from straynode.encode.cosine import unit
from straynode.graph.model import UNLABELLED, Graph
from straynode.graph.split import Split
from straynode.research.protocol import Truth


def draw_control(
    kind: str, count: int, graph: Graph, features: np.ndarray, split: Split, truth: Truth, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """`count` vectors, and the test nodes that lent theirs and so must not be scored.

    `kind` is `random`, `known` for texts of the known classes, or `unknown` for texts of the
    classes to be found. Nodes that the split leaves out come first, and then at most half of the
    test nodes. `features` has a row for each node of the whole `graph`.
    """
    rng = np.random.default_rng(seed)
    if kind == "random":
        return unit(rng.standard_normal((count, features.shape[1]), np.float32)), truth.test[:0]
    tested = truth.test[(truth.labels == UNLABELLED) == (kind == "unknown")]
    alike = np.flatnonzero(np.isin(graph.labels, graph.labels[split.nodes[tested]]))
    absent = rng.permutation(np.setdiff1d(alike, split.nodes))
    lent = rng.permutation(tested)[: min(max(0, count - len(absent)), len(tested) // 2)]
    return features[np.resize(np.concatenate([absent, split.nodes[lent]]), count)], lent
