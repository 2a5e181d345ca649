"""Checks columns of nodes and edges, and makes a graph of them. Every input passes through here."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from straynode.errors import InputError
from straynode.graph.columns import TEXT, Columns, Wanted, fold, show
from straynode.graph.model import UNLABELLED, Graph, undirected
from straynode.graph.spec import TableOptions

Checks = dict[str, Any]

MAX_NODES = 10_000_000
MAX_EDGES = 200_000_000
YEAR = re.compile(r"-?\d+(?:[.,]\d\d?)?")  # three digits after the mark could be thousands
NO_YEAR = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null", "\\n"}


def node_columns(options: TableOptions, *, labelled: bool) -> Wanted:
    required = [options.id_column, *options.text_columns, *[options.label_column] * labelled]
    years = [] if options.year_column is None else [options.year_column]
    keys = dict.fromkeys(years, "year_column") | dict.fromkeys(options.text_columns, "text_columns")
    keys |= {options.label_column: "label_column", options.id_column: "id_column"}
    if labelled and options.year_column != TableOptions().year_column:
        return Wanted((*required, *years), (), MAX_NODES, keys=keys)
    return Wanted(tuple(required), tuple(years), MAX_NODES, keys=keys)


def edge_columns(options: TableOptions) -> Wanted:
    if fold(options.source_column) == fold(options.target_column):
        raise InputError(f"the source and target columns are both {options.source_column!r}")
    keys = {options.source_column: "source_column", options.target_column: "target_column"}
    return Wanted(tuple(keys), (), MAX_EDGES, header_could_be_data=True, keys=keys)


def assemble(
    nodes: Columns, edges: list[Columns], options: TableOptions, base: Graph | None = None
) -> tuple[Graph, Checks]:
    """The graph and counts of what was tidied. With `base`, the nodes are added to it unlabelled.

    The counts are those of the nodes and edges given, not of `base`.
    """
    count = len(nodes.rows)
    if count == 0:
        raise InputError(f"{nodes.source} has no nodes")
    merged = 0
    if base is None:
        labels, classes, merged = _classes(nodes.cells[options.label_column])
        years = _years(nodes, options)
        base = Graph([], [], labels[:0], classes, undirected(labels[:0]))
    else:
        labels, years = np.full(count, UNLABELLED), None
        if base.years is not None:
            given = _years(nodes, options)
            years = np.append(base.years, np.full(count, np.nan) if given is None else given)
    new_ids = nodes.cells[options.id_column]
    ids = pa.concat_arrays([pa.array(base.ids, TEXT), new_ids])
    _check_ids(nodes, ids, len(base))
    texts = _texts(nodes, options.text_columns)
    pairs = np.concatenate([_pairs(part, ids, nodes.source, options) for part in edges])
    graph = Graph(
        ids=base.ids + new_ids.to_pylist(),
        texts=base.texts + texts,
        labels=np.append(base.labels, labels),
        classes=base.classes,
        edges=undirected(np.concatenate([base.edges, pairs])),
        years=years,
    )
    added = len(graph.edges) - len(base.edges)
    loops = int(np.count_nonzero(pairs[:, 0] == pairs[:, 1]))
    return graph, {
        "nodes": count,
        "edges": added,
        "labelled": int(np.count_nonzero(labels != UNLABELLED)),
        "classes": len(graph.classes),
        "duplicate_edges": len(pairs) - loops - added,
        "self_loops": loops,
        "dropped_edges": sum(len(part.rows) for part in edges) - len(pairs),
        "empty_texts": texts.count(""),
        "isolated_nodes": int(np.count_nonzero(graph.degrees[len(base) :] == 0)),
        "merged_label_spellings": merged,
    }


def _check_ids(nodes: Columns, ids: pa.Array, old: int) -> None:
    if (blank := pc.index(ids[old:], "").as_py()) >= 0:
        raise nodes.error(blank, "the id is empty")
    # Codes are given in order of first appearance, so they count up until an id repeats.
    codes = np.asarray(ids.dictionary_encode().indices)
    if len(repeats := np.flatnonzero(codes != np.arange(len(ids)))):
        node, first = repeats[0], codes[repeats[0]]
        place = "the saved graph" if first < old else f"row {nodes.rows[first - old]}"
        raise nodes.error(node - old, f"duplicate id {show([ids[node].as_py()])}, also in {place}")


def _texts(nodes: Columns, names: list[str]) -> list[str]:
    parts = [nodes.cells[name].to_pylist() for name in names]
    if len(parts) == 1:
        return parts[0]
    return [" ".join(filter(None, cells)) for cells in zip(*parts, strict=True)]


def _classes(cells: pa.Array) -> tuple[np.ndarray, list[str], int]:
    """Labels, sorted class names, and how many spellings gave way to a commoner one."""
    encoded = cells.dictionary_encode()
    spellings, codes = encoded.dictionary.to_pylist(), np.asarray(encoded.indices)
    uses = dict(zip(spellings, np.bincount(codes).tolist(), strict=True))
    names: dict[str, str] = {}
    for spelling in sorted(filter(fold, uses), key=lambda name: -uses[name]):
        names.setdefault(fold(spelling), spelling)
    classes = sorted(" ".join(name.split()) for name in names.values())
    index = {fold(name): label for label, name in enumerate(classes)}
    labels = np.array([index.get(fold(name), UNLABELLED) for name in spellings], np.int64)
    return labels[codes], classes, int((labels != UNLABELLED).sum()) - len(classes)


def _years(nodes: Columns, options: TableOptions) -> np.ndarray | None:
    if options.year_column is None or options.year_column not in nodes.cells:
        return None
    encoded = nodes.cells[options.year_column].dictionary_encode()
    codes, years = np.asarray(encoded.indices), np.full(len(encoded.dictionary), np.nan)
    for code, value in enumerate(encoded.dictionary.to_pylist()):
        if YEAR.fullmatch(value):
            years[code] = float(value.replace(",", "."))
        elif value.lower() not in NO_YEAR:
            raise nodes.error(
                int(np.argmax(codes == code)),
                f"{show([value])} is not a year such as 2021; correct it, or set the option "
                "`year_column` to null",
            )
    return None if np.isnan(years).all() else years[codes]


def _pairs(edges: Columns, ids: pa.Array, nodes_source: str, options: TableOptions) -> np.ndarray:
    ends = pa.chunked_array([edges.cells[name] for name in edge_columns(options).required])
    pairs = np.asarray(pc.index_in(ends, ids).fill_null(-1), np.int64).reshape(2, -1).T
    broken = (pairs < 0).any(axis=1)
    if broken.any() and not options.drop_missing_edges:
        rows, sides = np.nonzero(pairs < 0)
        missing = ends.take(rows[:100] + sides[:100] * len(pairs)).unique().to_pylist()
        raise edges.error(
            rows[0],
            f"{broken.sum():,} of {len(pairs):,} edges name an id that is not in {nodes_source} "
            f"({show(missing)}); add those nodes, or set the option `drop_missing_edges`",
        )
    return pairs[~broken]
