"""Graphs and outlier texts from a user's files."""

from dataclasses import replace
from pathlib import Path

import numpy as np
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
from straynode.graph.columns import TEXT, Wanted, no_rows
from straynode.graph.formats import read_columns
from straynode.graph.ids import match_ids
from straynode.graph.limits import within_memory
from straynode.graph.model import Graph
from straynode.graph.spec import TableOptions

DEFAULTS = TableOptions()


def read_graph(
    nodes: Path, edges: Path | None, options: TableOptions = DEFAULTS
) -> tuple[Graph, Checks]:
    """The graph, with its classes sorted by name, and counts of what was read and tidied."""
    return _read(nodes, edges, options, None)


def read_new_nodes(
    graph: Graph,
    nodes: Path,
    edges: Path | None,
    options: TableOptions = DEFAULTS,
    *,
    whole: bool = True,
) -> tuple[Graph, Checks]:
    """`graph` with the new nodes appended, unlabelled. Edges may join new and old nodes.

    Without `whole`, old nodes that no edge names may be left out.
    """
    return _read(nodes, edges, options, graph, whole)


def read_outliers(path: Path, options: TableOptions = DEFAULTS) -> tuple[list[str], list[str]]:
    """The columns `text` and `label`. A category is empty where the table gives none."""
    table = read_columns(Path(path), Wanted(("text",), ("label",), MAX_NODES), options)
    texts = table.cells["text"].to_pylist()
    if not texts:
        raise InputError(f"{path} has no outliers")
    if "" in texts:
        raise table.error(texts.index(""), "the text is empty")
    return texts, table.cells["label"].to_pylist() if "label" in table.cells else [""] * len(texts)


def _read(
    nodes: Path, edges: Path | None, options: TableOptions, base: Graph | None, whole: bool = True
) -> tuple[Graph, Checks]:
    table = read_columns(Path(nodes), node_columns(options, labelled=base is None), options)

    def are_ids(names: list[str]) -> np.ndarray:
        old = pa.array([] if base is None else base.ids, TEXT)
        return match_ids(names, pa.concat_arrays([old, table.cells[options.id_column]]))[0] >= 0

    wanted = replace(edge_columns(options), are_ids=are_ids)
    links = (
        no_rows("edges", wanted) if edges is None else read_columns(Path(edges), wanted, options)
    )
    with within_memory(f"the graph of {nodes}"):
        if base is not None and not whole:
            base = named_part(base, table, [links], options)
        return assemble(table, [links], options, base)
