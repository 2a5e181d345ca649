"""Graphs and outlier texts from a user's files."""

from pathlib import Path

from straynode.errors import InputError
from straynode.graph.assemble import MAX_NODES, Checks, assemble, edge_columns, node_columns
from straynode.graph.columns import Columns, Wanted, no_rows
from straynode.graph.formats import read_columns
from straynode.graph.model import Graph
from straynode.graph.spec import TableOptions

DEFAULTS = TableOptions()


def read_graph(
    nodes: Path, edges: Path | None, options: TableOptions = DEFAULTS
) -> tuple[Graph, Checks]:
    """The graph, with its classes sorted by name, and counts of what was read and tidied."""
    table = read_columns(Path(nodes), node_columns(options, labelled=True), options)
    return assemble(table, [_read_edges(edges, options)], options)


def read_new_nodes(
    graph: Graph, nodes: Path, edges: Path | None, options: TableOptions = DEFAULTS
) -> tuple[Graph, Checks]:
    """`graph` with the new nodes appended, unlabelled. Edges may join new and old nodes."""
    table = read_columns(Path(nodes), node_columns(options, labelled=False), options)
    return assemble(table, [_read_edges(edges, options)], options, base=graph)


def read_outliers(path: Path, options: TableOptions = DEFAULTS) -> tuple[list[str], list[str]]:
    """The columns `text` and `label`. A category is empty where the table gives none."""
    table = read_columns(Path(path), Wanted(("text",), ("label",), MAX_NODES), options)
    texts = table.cells["text"].to_pylist()
    if not texts:
        raise InputError(f"{path} has no outliers")
    if "" in texts:
        raise table.error(texts.index(""), "the text is empty")
    return texts, table.cells["label"].to_pylist() if "label" in table.cells else [""] * len(texts)


def _read_edges(path: Path | None, options: TableOptions) -> Columns:
    wanted = edge_columns(options)
    return no_rows("edges", wanted) if path is None else read_columns(Path(path), wanted, options)
