"""Checks columns of nodes and edges, and makes a graph of them. Every input passes through here."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from straynode.errors import InputError
from straynode.graph.columns import (
    TEXT,
    Columns,
    Wanted,
    counted,
    fold,
    is_filled,
    is_name,
    joined,
    show,
)
from straynode.graph.ids import match_ids
from straynode.graph.labels import read_classes
from straynode.graph.model import UNLABELLED, Graph, undirected
from straynode.graph.spec import TableOptions
from straynode.graph.times import read_times, time_columns

Checks = dict[str, Any]

MAX_NODES = 10_000_000
MAX_EDGES = 200_000_000
FEW_EDGES = 20  # of more, some would join two nodes if the columns were the right ones


def node_columns(options: TableOptions, *, labelled: bool) -> Wanted:
    """A label column is required only if it has another name than the usual one."""
    labels = (options.label_column,) * (labelled and bool(options.label_column))
    is_usual = options.label_column == TableOptions().label_column
    required = (options.id_column, *options.text_columns, *labels * (not is_usual))
    times, named = time_columns(options), isinstance(options.time_column, str)
    keys = dict.fromkeys(times, "time_column") | dict.fromkeys(options.text_columns, "text_columns")
    keys |= {options.label_column: "label_column", options.id_column: "id_column"}
    return Wanted(
        required + times * (labelled and named),
        labels * is_usual + times,
        MAX_NODES,
        keys=keys,
        name="the nodes table",
        several={options.label_column: "first", **dict.fromkeys(options.text_columns, "join")},
        dispensable=() if named else tuple(set(times) - set(required)),
    )


def edge_columns(options: TableOptions) -> Wanted:
    if fold(options.source_column) == fold(options.target_column):
        raise InputError(f"the source and target columns are both {options.source_column!r}")
    keys = {options.source_column: "source_column", options.target_column: "target_column"}
    return Wanted(
        tuple(keys),
        (),
        MAX_EDGES,
        header_could_be_data=True,
        keys=keys,
        name="the edges table",
        several={options.target_column: "each"},
    )


def assemble(
    nodes: Columns, edges: list[Columns], options: TableOptions, base: Graph | None = None
) -> tuple[Graph, Checks]:
    """The graph and counts of what was tidied. With `base`, the nodes are added to it unlabelled.

    The counts are those of the nodes and edges given, not of `base`. Under `notes` are sentences
    for the user, on all that was assumed or left out.
    """
    nodes = _without_repeated_rows(nodes, options)
    count = len(nodes.rows)
    if count == 0:
        raise InputError(f"{nodes.source} has no nodes")
    merged, notes = 0, list(nodes.notes)
    if base is None:
        labels, classes, merged, on_labels = read_classes(nodes, options)
        years, on_times = read_times(nodes, options)
        notes += on_labels + on_times
        base = Graph([], [], labels[:0], classes, undirected(labels[:0]))
    else:
        labels, years = np.full(count, UNLABELLED), None
        if base.years is not None:
            given, on_times = read_times(nodes, options)
            notes += on_times
            years = np.append(base.years, np.full(count, np.nan) if given is None else given)
    new_ids = nodes.cells[options.id_column]
    ids = pa.concat_arrays([pa.array(base.ids, TEXT), new_ids])
    _check_ids(nodes, ids, len(base))
    texts = joined([nodes.cells[name] for name in options.text_columns]).to_pylist()
    links = [_links(part, ids, nodes.source, options) for part in edges]
    pairs = np.concatenate([part.pairs for part in links])
    notes += [note for part in links for note in part.notes]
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
    if repeated := len(pairs) - loops - added:
        notes.append(f"Merged {counted(repeated, 'edge')} that repeated another, either way round.")
    if loops:
        notes.append(f"Dropped {counted(loops, 'edge')} from a node to itself.")
    return graph, {
        "nodes": count,
        "edges": added,
        "labelled": int(np.count_nonzero(labels != UNLABELLED)),
        "classes": len(graph.classes),
        "duplicate_edges": repeated,
        "self_loops": loops,
        "dropped_edges": sum(part.dropped for part in links),
        "empty_texts": texts.count(""),
        "isolated_nodes": int(np.count_nonzero(graph.degrees[len(base) :] == 0)),
        "merged_label_spellings": merged,
        "notes": notes,
    }


def named_part(base: Graph, nodes: Columns, edges: list[Columns], options: TableOptions) -> Graph:
    """Of `base`, only the nodes that the tables name, so that its size does not matter.

    An id that is spelled in neither must be looked for among all, and then all are returned.
    """
    new = set(nodes.cells[options.id_column].to_pylist())
    ends = {id_ for part in edges for cells in part.cells.values() for id_ in cells.to_pylist()}
    if any(id_ not in base.position for id_ in ends - new):
        return base
    return part_with(base, ends | new)


def part_with(base: Graph, named: set[str]) -> Graph:
    rows = sorted(base.position[id_] for id_ in named if id_ in base.position)
    ids, texts = ([column[row] for row in rows] for column in (base.ids, base.texts))
    return Graph(ids, texts, base.labels[rows], base.classes, base.edges[:0])


def _without_repeated_rows(nodes: Columns, options: TableOptions) -> Columns:
    """Pages of an export overlap when rows are added meanwhile."""
    codes = np.asarray(nodes.cells[options.id_column].dictionary_encode().indices)
    first = np.unique(codes, return_index=True)[1][codes]
    same = later = first != np.arange(len(codes))
    if later.any():
        for cells in nodes.cells.values():
            same = same & np.asarray(pc.equal(cells, cells.take(first)))
    return nodes.without(same, "the nodes table for repeating an earlier row")


def _check_ids(nodes: Columns, ids: pa.Array, old: int) -> None:
    if (blank := pc.index(ids[old:], "").as_py()) >= 0:
        raise nodes.error(blank, "the id is empty")
    # Codes are given in order of first appearance, so they count up until an id repeats.
    codes = np.asarray(ids.dictionary_encode().indices)
    if len(repeats := np.flatnonzero(codes != np.arange(len(ids)))):
        node, first = repeats[0], codes[repeats[0]]
        place = "the saved graph" if first < old else f"row {nodes.rows[first - old]}"
        raise nodes.error(node - old, f"duplicate id {show([ids[node].as_py()])}, also in {place}")


class Links(NamedTuple):
    pairs: np.ndarray
    dropped: int
    notes: list[str]


def _links(edges: Columns, ids: pa.Array, nodes_source: str, options: TableOptions) -> Links:
    names = options.source_column, options.target_column
    if not any(pc.index(ids, name).as_py() >= 0 for name in names):
        headers = np.all([is_name(edges.cells[name], name) for name in names], axis=0)
        edges = edges.without(headers, "the edges table for repeating the header")
    halves = ~np.all([is_filled(edges.cells[name]) for name in names], axis=0)
    edges = edges.without(halves, "the edges table with only one end")
    ends = pa.chunked_array([edges.cells[name] for name in names])
    positions, respelled = match_ids(ends, ids)
    notes = list(edges.notes)
    if respelled.any():
        first = int(respelled.argmax())
        notes.append(
            f"The edges spell {counted(len(np.unique(positions[respelled])), 'id')} otherwise than "
            f"the nodes do: {show([ends[first].as_py()])} was read as "
            f"{show([ids[positions[first]].as_py()])}."
        )
    pairs = positions.reshape(2, -1).T
    broken = (pairs < 0).any(axis=1)
    if not broken.any():
        return Links(pairs, 0, notes)
    rows, sides = np.nonzero(pairs < 0)
    missing = show(ends.take(rows[:100] + sides[:100] * len(pairs)).unique().to_pylist())
    share = f"{broken.sum():,} of {counted(len(pairs), 'edge')}"
    if not options.drop_missing_edges:
        advice = "add those nodes, or drop these edges with `drop_missing_edges`"
        if broken.all() and len(pairs) >= FEW_EDGES:
            advice = (
                f"the nodes have ids such as {show(ids[:3].to_pylist())}, so name the columns that "
                "match with `id_column`, `source_column` and `target_column`"
            )
        cause = f"{share} name an id that is not in {nodes_source} ({missing})"
        raise edges.error(rows[0], f"{cause}; {advice}")
    notes.append(f"Dropped {share} for naming an id that no node has ({missing}).")
    return Links(pairs[~broken], int(broken.sum()), notes)
