"""The subset of ogbn-products that He et al. cut, with titles and descriptions."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from straynode.graph.model import Graph
from straynode.graph.sources import published

PICKLED_CLASSES = (
    "torch_geometric.data.data.Data",
    "torch_geometric.data.data.DataEdgeAttr",
    "torch_geometric.data.data.DataTensorAttr",
    "torch_geometric.data.storage.GlobalStorage",
    "torch_sparse.tensor.SparseTensor",
    "torch_sparse.storage.SparseStorage",
)


def build(folder: Path, nodes: int = 54_025) -> Graph:
    with published.layout("products", folder):
        table = pd.read_csv(folder / "products.csv", dtype=str, keep_default_na=False)
        categories = pd.read_csv(folder / "products-categories.csv.gz")["product category"]
        data = _load_tensors(folder / "products.pt")
        published.check_count("products", "nodes", len(table), nodes)
        return published.numbered_graph(
            list(map(published.titled, table["title"], table["content"])),
            data["y"],
            categories.fillna("Unnamed category").tolist(),
            _pairs(data["adj_t"].storage),
        )


def _load_tensors(path: Path) -> dict[str, Any]:
    """Only tensors and empty stand-ins for PyG's classes are built, so the file can run no code."""
    stand_ins = [(type("StandIn", (), {}), name) for name in PICKLED_CLASSES]
    with torch.serialization.safe_globals([*stand_ins]):
        return torch.load(path, map_location="cpu", weights_only=True)._store._mapping


def _pairs(storage: Any) -> np.ndarray:
    """torch_sparse keeps row numbers, row pointers or both."""
    if storage._row is not None:
        return np.column_stack([storage._row, storage._col])
    return np.column_stack([torch.repeat_interleave(storage._rowptr.diff()), storage._col])
