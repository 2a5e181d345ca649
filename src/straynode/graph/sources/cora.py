"""Cora. Releases differ in node and class order, so these three pinned files belong together."""

from pathlib import Path

import numpy as np

from straynode.graph.catalog import CORA_CLASSES
from straynode.graph.model import Graph
from straynode.graph.sources.published import lines, numbered_graph


def build(folder: Path) -> Graph:
    nodes, labels = np.loadtxt(folder / "cora-group.txt", dtype=np.int64, ndmin=2).T
    pairs = np.loadtxt(folder / "cora-graph.txt", dtype=np.int64)
    texts = lines(folder / "cora-raw_text.txt")
    return numbered_graph(texts, labels[np.argsort(nodes)], CORA_CLASSES, pairs)
