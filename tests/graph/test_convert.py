from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from support.tables import plain

from straynode.errors import InputError
from straynode.graph.convert import to_graph

TEXTS = ["one", "two", "three"]
EXPECTED = {"ids": ["0", "1", "2"], "texts": TEXTS, "labels": ["y", "x", None], "edges": [[0, 1]]}
NODES = pd.DataFrame({"id": [0, 1, 2], "text": TEXTS, "label": ["y", "x", None]})
EDGES = pd.DataFrame({"source": [0.0, 1.0], "target": ["1", 0]})


def pyg(**changes):
    attributes = {
        "edge_index": torch.tensor([[0, 1], [1, 0]]),
        "y": torch.tensor([[0], [1], [-1]]),
        "raw_texts": TEXTS,
        "label_names": ["y", "x"],
    }
    return SimpleNamespace(**attributes | changes)


@pytest.mark.parametrize(
    "nodes",
    [
        NODES,
        NODES.set_index("id"),
        NODES.set_index("id", drop=False),
        NODES.astype({"id": float, "label": "category"}),
        NODES.astype(object),
        NODES.convert_dtypes(),
        NODES.rename(columns=str.upper),
    ],
)
def test_data_frames(nodes):
    graph, checks = to_graph(nodes, EDGES)
    assert plain(graph) == EXPECTED
    assert checks["duplicate_edges"] == 1


def test_a_pyg_style_object():
    assert plain(to_graph(pyg())[0]) == EXPECTED
    beside = to_graph(pyg(raw_texts=None), texts=np.array(TEXTS), labels=["y", "x", None])
    assert plain(beside[0]) == EXPECTED
    numbered, _ = to_graph(pyg(label_names=None), ids=["a", "b", "c"])
    assert plain(numbered) == EXPECTED | {"ids": ["a", "b", "c"], "labels": ["0", "1", None]}


def test_a_dgl_graph(monkeypatch):
    monkeypatch.setenv("DGLBACKEND", "pytorch")
    dgl = pytest.importorskip("dgl")
    graph = dgl.graph(([0], [1]), num_nodes=3)
    graph.ndata["label"] = torch.tensor([0, 1, -1])
    assert plain(to_graph(graph, texts=TEXTS, classes=["y", "x"])[0]) == EXPECTED
    with pytest.raises(InputError, match="3 nodes but 2 texts"):
        to_graph(graph, texts=TEXTS[:2])


def test_new_nodes_from_a_frame_or_an_object():
    base, _ = to_graph(NODES, EDGES)
    links = pd.DataFrame({"source": [3], "target": [2]})
    graph, _ = to_graph(pd.DataFrame({"id": [3], "text": ["four"]}), links, base=base)
    assert (graph.labels.tolist(), graph.edges.tolist()) == ([1, 0, -1, -1], [[0, 1], [2, 3]])
    graph, _ = to_graph(pyg(), links, base=base)
    assert graph.ids == list("012345")
    assert graph.labels.tolist() == [1, 0, -1, -1, -1, -1]
    assert graph.edges.tolist() == [[0, 1], [2, 3], [3, 4]]


@pytest.mark.parametrize(
    ("nodes", "beside", "cause"),
    [
        (NODES.assign(id=[0, 1, 1]), {}, "nodes data frame, row 2: duplicate id '1'"),
        (NODES, {"edges": [(0, 1)]}, "not a pandas DataFrame"),
        (NODES, {"texts": TEXTS}, "`texts` goes with a graph object"),
        ("nodes.csv", {}, "of type str"),
        (pyg(raw_texts=None), {}, "no texts"),
        (pyg(y=None), {}, "no labels"),
        (pyg(y=[0, 1]), {}, "3 nodes but 2 labels"),
        (pyg(x=torch.zeros(4, 2)), {}, "4 nodes but 3 texts"),
        (pyg(y=torch.eye(3)), {}, "one value for each node"),
        (pyg(y=[0, 1, 2]), {}, "label 2 is not one of the 2"),
        (pyg(edge_index=[[0], [3]]), {}, "edges outside its 3 nodes"),
        (pyg(edge_index=[[0, 1], [1, 2], [0, 2]]), {}, "shape"),
        (pyg(raw_texts=["a", "b", ""]), {"ids": ["a", "b", None]}, "no id"),
    ],
)
def test_bad_input(nodes, beside, cause):
    with pytest.raises(InputError, match=cause):
        to_graph(nodes, **beside)
