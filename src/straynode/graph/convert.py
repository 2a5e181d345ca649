"""Graphs from data frames, DGL graphs and PyG-style objects, through the same checks as files."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from straynode.errors import InputError
from straynode.graph.assemble import (
    MAX_NODES,
    Checks,
    assemble,
    edge_columns,
    named_part,
    node_columns,
)
from straynode.graph.columns import Columns, Wanted, fold, no_rows, take_columns
from straynode.graph.model import Graph
from straynode.graph.spec import TableOptions

ATTRIBUTES = {
    "texts": ("texts", "text", "raw_texts", "raw_text"),
    "labels": ("labels", "label", "y"),
    "ids": ("ids", "node_ids"),
    "classes": ("classes", "label_names"),
}


class Lists(dict[str, list[Any]]):
    """Serves as a data frame of these columns, which for one row takes longer than scoring it."""


def to_graph(
    nodes: Any,
    edges: pd.DataFrame | Lists | None = None,
    options: TableOptions | None = None,
    *,
    texts: Any = None,
    labels: Any = None,
    ids: Any = None,
    classes: Sequence[str] | None = None,
    base: Graph | None = None,
    whole: bool = True,
) -> tuple[Graph, Checks]:
    """A graph and its data checks. With `base`, the nodes are appended to it, unlabelled.

    `nodes` is a data frame with the columns of a nodes file, a DGL graph, or an object with an
    `edge_index`. An object's `texts`, `labels`, `ids` and `classes` are given here or found among
    its attributes. Its numeric labels index `classes`, and negative ones mean unlabelled. Its ids
    default to positions, counted on from `base`. `edges` joins nodes by id, in either case.
    Without `whole`, nodes of `base` that no edge names may be left out.
    """
    options = options or TableOptions()
    beside = {"texts": texts, "labels": labels, "ids": ids, "classes": classes}
    links = [no_rows("edges", edge_columns(options))]
    if edges is not None:
        links.append(frame_columns("the edges data frame", edges, edge_columns(options)))
    if isinstance(nodes, pd.DataFrame | Lists):
        if named := [name for name, value in beside.items() if value is not None]:
            raise InputError(f"`{named[0]}` goes with a graph object; a data frame has columns")
        wanted = node_columns(options, labelled=base is None)
        # A program that hands over new nodes expects an answer for each.
        wanted = replace(wanted, header_could_be_data=base is not None)
        table = frame_columns("the nodes data frame", nodes, wanted)
        if base is not None and not whole:
            base = named_part(base, table, links, options)
        return assemble(table, links, options, base)

    pairs = _edge_index(nodes)
    found = {name: _attribute(nodes, name) if given is None else given
             for name, given in beside.items()}  # fmt: skip
    table = _object_columns(nodes, found, options, base)
    if ((pairs < 0) | (pairs >= len(table.rows))).any():
        raise InputError(f"the graph has edges outside its {len(table.rows):,} nodes")
    ends = [table.cells[options.id_column].take(side) for side in pairs]
    cells = dict(zip(edge_columns(options).required, ends, strict=True))
    links.append(Columns("the graph", cells, np.arange(pairs.shape[1])))
    # Named classes are meant, whatever their names look like.
    named = found["classes"]
    meant = [] if named is None else named.values() if isinstance(named, dict) else named
    changes = {"text_columns": ["text"], "keep_labels": [*options.keep_labels, *map(str, meant)]}
    return assemble(table, links, options.model_copy(update=changes), base)


def frame_columns(source: str, frame: pd.DataFrame | Lists, wanted: Wanted) -> Columns:
    """Rows are counted from 0, as `iloc` does. A named index serves as a column."""
    if isinstance(frame, Lists):
        if not any(frame.values()):
            return no_rows(source, wanted)
        columns = [
            [None if pd.isna(cell) is True else cell for cell in cells] for cells in frame.values()
        ]
        return take_columns(
            source, list(frame), columns.__getitem__, np.arange(len(columns[0])), wanted
        )
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{source} is of type {type(frame).__name__}, not a pandas DataFrame")
    if frame.empty:
        return no_rows(source, wanted)
    present = {fold(str(name)) for name in frame.columns}
    levels = [name for name in frame.index.names if name and fold(str(name)) not in present]
    frame = frame.reset_index(level=levels) if levels else frame
    header, rows = list(map(str, frame.columns)), np.arange(len(frame))
    return take_columns(source, header, lambda at: _values(frame.iloc[:, at]), rows, wanted)


def _values(column: pd.Series) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype == object:
        return column.astype(object).where(column.notna(), None).tolist()
    return pa.array(column, from_pandas=True)


def _edge_index(graph: Any) -> np.ndarray:
    if hasattr(graph, "ndata"):
        if not graph.is_homogeneous:
            raise InputError("the DGL graph has several types: pass `dgl.to_homogeneous(graph)`")
        return np.stack([_array(side) for side in graph.edges()]).astype(np.int64)
    if getattr(graph, "edge_index", None) is None:
        raise InputError(
            "a graph must be a data frame, a DGL graph or an object with an `edge_index`, "
            f"but this is of type {type(graph).__name__}"
        )
    pairs = _array(graph.edge_index)
    if pairs.size and (pairs.ndim != 2 or len(pairs) != 2):
        raise InputError(f"`edge_index` must have the shape (2, edges), not {pairs.shape}")
    return pairs.astype(np.int64).reshape(2, -1)


def _attribute(graph: Any, role: str) -> Any:
    features = getattr(graph, "ndata", {})
    values = (features.get(name, getattr(graph, name, None)) for name in ATTRIBUTES[role])
    return next((value for value in values if value is not None), None)


def _object_columns(
    graph: Any, found: dict[str, Any], options: TableOptions, base: Graph | None
) -> Columns:
    for role in ("texts", "labels") if base is None else ("texts",):
        if found[role] is None:
            raise InputError(f"the graph has no {role}: pass `{role}=`, one for each node")
    texts = _per_node("texts", found["texts"])
    # PyG's `num_nodes` may be a guess from the edges, which misses isolated nodes at the end.
    size = graph.num_nodes() if hasattr(graph, "ndata") else len(texts)
    if getattr(graph, "x", None) is not None:
        size = len(graph.x)
    first = 0 if base is None else len(base)
    ids = np.arange(first, first + size) if found["ids"] is None else found["ids"]
    columns = {"texts": texts, "ids": _per_node("ids", ids)}
    if base is None:
        columns["labels"] = _named(_per_node("labels", found["labels"]), found["classes"])
    for role, column in columns.items():
        if len(column) != size:
            raise InputError(f"the graph has {size:,} nodes but {len(column):,} {role}")
    header = ["text", options.id_column, options.label_column][: len(columns)]
    wanted = Wanted(tuple(header), (), MAX_NODES, header_could_be_data=True)
    values = list(map(_values, columns.values()))
    table = take_columns("the graph", header, values.__getitem__, np.arange(size), wanted)
    if len(table.rows) != size:  # edges count positions, so no node may be skipped as blank
        raise InputError("the graph has a node with no id")
    return table


def _per_node(role: str, values: Any) -> pd.Series:
    array = _array(values) if hasattr(values, "shape") else np.array(values, dtype=object)
    if array.ndim == 0 or array.size != len(array):
        raise InputError(f"`{role}` must have one value for each node, not the shape {array.shape}")
    return pd.Series(array.ravel(), dtype=object if array.dtype.kind == "O" else None)


def _named(labels: pd.Series, classes: Sequence[str] | None) -> pd.Series:
    if pd.api.types.infer_dtype(labels) not in ("integer", "floating", "mixed-integer-float"):
        return labels
    numbers = pd.to_numeric(labels)
    numbers = numbers.where(numbers >= 0)
    if classes is None:
        return numbers
    names = numbers.map(dict(classes) if isinstance(classes, dict) else dict(enumerate(classes)))
    if len(strays := numbers[numbers.notna() & names.isna()]):
        raise InputError(f"label {strays.iloc[0]:g} is not one of the {len(classes)} `classes`")
    return names


def _array(values: Any) -> np.ndarray:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
