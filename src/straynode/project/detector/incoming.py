"""Reads the nodes that arrive after a fit, in any form that Python callers have them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from straynode.errors import InputError
from straynode.graph.assemble import MAX_NODES, Checks, part_with
from straynode.graph.columns import fold
from straynode.graph.convert import ATTRIBUTES, Lists, to_graph
from straynode.graph.formats import TABLE_SUFFIXES
from straynode.graph.model import UNLABELLED, Graph, undirected
from straynode.graph.spec import TableOptions
from straynode.graph.tables import read_new_nodes
from straynode.project.detector.saved import SavedDetector
from straynode.validation import checked

# Not empty, with no space at either end and no half of a surrogate pair.
TIDY = re.compile(r"(?!\s)[^\ud800-\udfff]+(?<!\s)")


@dataclass(frozen=True, eq=False)
class Incoming:
    """`extended` is `base`, or a part of it, followed by the new nodes with these `ids`.

    `own` holds the user's vectors for them. `source` is their file, data frame or graph object.
    """

    base: Graph
    extended: Graph
    checks: Checks
    table: TableOptions
    own: np.ndarray | None
    ids: list[str]
    source: Any

    def in_order(self, flags: pd.DataFrame) -> pd.DataFrame:
        if len(self.ids) == 1:
            return flags
        return flags.iloc[pd.Index(flags["id"]).get_indexer(self.ids)].reset_index(drop=True)


def listed_if_text(nodes: Any) -> Any:
    """A string is one text, unless it ends as a table's name does and could be a path."""
    if not isinstance(nodes, str):
        return nodes
    is_table = nodes.lower().removesuffix(".gz").endswith(TABLE_SUFFIXES)
    with suppress(OSError, ValueError):  # too long for a path
        if is_table and (len(nodes.split()) == 1 or Path(nodes).exists()):
            return nodes
    return [nodes]


def read_incoming(
    saved: SavedDetector, nodes: Any, edges: Any, options: dict[str, Any], *, whole: bool = True
) -> Incoming:
    """`options` replace those that `detect` had. Bare texts get ids that no node has.

    Without `whole`, saved nodes that no edge names may be left out, so their number costs nothing.
    """
    nodes = listed_if_text(nodes)
    base, options = saved.graph, dict(options)
    embeddings = options.pop("embeddings", None), options.pop("embedding_column", None)
    beside = {name: options.pop(name) for name in ATTRIBUTES if name in options}
    table = checked(TableOptions, saved.table.model_dump() | options)
    if isinstance(nodes, str | PathLike):
        if beside or not isinstance(edges, str | PathLike | None):
            raise InputError("with a nodes file, give the edges as a file too, and nothing else")
        extended, checks = read_new_nodes(
            base, Path(nodes), Path(edges) if edges else None, table, whole=whole
        )
    else:
        if isinstance(nodes, Sequence | np.ndarray | pd.Series):
            nodes = _listed(list(nodes), base)
            # Labels and the user's own vectors are read from a data frame.
            if whole or saved.reading.encoder is None:
                nodes = pd.DataFrame(nodes, dtype=object)
        if isinstance(edges, list | tuple | np.ndarray):
            edges = _paired(edges)
        table = _with_usual_names(table, nodes, edges, set(options))
        if (
            not beside
            and not any(each is not None for each in embeddings)
            and (tidy := _if_tidy(base, nodes, edges, table))
        ):
            return Incoming(
                base, tidy, {"nodes": len(nodes["id"])}, table, None, nodes["id"], nodes
            )
        extended, checks = to_graph(nodes, edges, table, base=base, whole=whole, **beside)
    ids = extended.ids[len(extended) - checks["nodes"] :]
    own = saved.reading.own_vectors(nodes, ids, table, *embeddings)
    return Incoming(base, extended, checks, table, own, ids, nodes)


def _if_tidy(base: Graph, nodes: Any, edges: Any, table: TableOptions) -> Graph | None:
    """Lists with nothing to mend or refuse skip the checks, which take as long as embedding."""
    edges = Lists(source=[], target=[]) if edges is None else edges
    names = table.id_column, *table.text_columns, table.source_column, table.target_column
    if not (isinstance(nodes, Lists) and isinstance(edges, Lists) and names == (*nodes, *edges)):
        return None
    ids, texts, ends = nodes["id"], nodes["text"], edges["source"] + edges["target"]
    if not all(type(cell) is str and TIDY.fullmatch(cell) for cell in ids + texts + ends):
        return None
    new = set(ids)
    if not 0 < len(new) == len(ids) <= MAX_NODES or any(
        fold(id_).strip('"') in names for id_ in ids + ends
    ):
        return None
    if any(id_ in base.position for id_ in ids) or any(
        end not in base.position for end in set(ends) - new
    ):
        return None
    part = part_with(base, set(ends))
    place = {id_: node for node, id_ in enumerate(part.ids + ids)}
    pairs = np.array([place[end] for end in ends], np.int64).reshape(2, -1).T
    labels = np.append(part.labels, np.full(len(ids), UNLABELLED))
    return Graph(part.ids + ids, part.texts + texts, labels, base.classes, undirected(pairs))


def _listed(items: list[Any], base: Graph) -> Lists | pd.DataFrame:
    """Texts, or mappings such as a JSON request has."""
    if all(isinstance(item, dict) for item in items):
        if items and all(item.keys() == {"id", "text"} for item in items):
            return Lists({name: [item[name] for item in items] for name in ("id", "text")})
        return pd.DataFrame(items, dtype=object)
    if not all(isinstance(item, str) for item in items):
        raise InputError("a list of nodes must hold texts, or mappings with `id` and `text`")
    free = (id_ for number in count(1) if (id_ := f"new-{number}") not in base.position)
    return Lists(id=list(islice(free, len(items))), text=items)


def _paired(edges: Any) -> Lists:
    if not all(isinstance(pair, list | tuple | np.ndarray) and len(pair) == 2 for pair in edges):
        raise InputError("a list of edges must hold pairs of ids")
    return Lists(source=[pair[0] for pair in edges], target=[pair[1] for pair in edges])


def _with_usual_names(table: TableOptions, nodes: Any, edges: Any, given: set[str]) -> TableOptions:
    """Data in memory may have the usual column names, whatever the files of `detect` had."""
    usual, changes = TableOptions(), {}
    keys = {
        "id_column": nodes,
        "text_columns": nodes,
        "label_column": nodes,
        "source_column": edges,
        "target_column": edges,
    }
    for key, frame in keys.items():
        if isinstance(frame, pd.DataFrame | Lists) and key not in given and getattr(table, key):
            names = frame if isinstance(frame, Lists) else (*frame.columns, *frame.index.names)
            header = {fold(str(name)) for name in names}
            own, common = (set(map(fold, np.atleast_1d(getattr(of, key)))) for of in (table, usual))
            if not own <= header and common <= header:
                changes[key] = getattr(usual, key)
    return table.model_copy(update=changes)
