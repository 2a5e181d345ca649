"""Comparing graphs, and the data that lies beside the repository."""

from pathlib import Path

import pytest

SHARED = Path(__file__).parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def plain(graph):
    """A graph as lists that `==` compares. Labels are names, and None where there is none."""
    return {
        "ids": graph.ids,
        "texts": graph.texts,
        "labels": [graph.classes[label] if label >= 0 else None for label in graph.labels],
        "edges": graph.edges.tolist(),
    }
