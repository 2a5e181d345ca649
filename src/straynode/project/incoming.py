"""Reads nodes that arrive after `detect`, and keeps them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from straynode.config import checked
from straynode.detect.saved import SavedDetector
from straynode.errors import InputError
from straynode.graph.assemble import MAX_NODES, Checks
from straynode.graph.columns import Wanted, fold, show
from straynode.graph.convert import ATTRIBUTES, to_graph
from straynode.graph.labels import read_classes
from straynode.graph.model import UNLABELLED, Graph
from straynode.graph.spec import TableOptions
from straynode.graph.tables import read_new_nodes
from straynode.project.database import VECTOR, Transaction
from straynode.project.log import FILE, SKIP
from straynode.project.state import State, digest
from straynode.project.verdicts import Answer, is_a_name, present_name, read_table


@dataclass(frozen=True, eq=False)
class Arrivals:
    """`extended` is `base`, followed by the new nodes. `own` holds the user's vectors for them."""

    base: Graph
    extended: Graph
    checks: Checks
    table: TableOptions
    own: np.ndarray | None

    @property
    def ids(self) -> list[str]:
        return self.extended.ids[len(self.base) :]


def read_arrivals(
    saved: SavedDetector, nodes: Any, edges: Any, options: dict[str, Any]
) -> Arrivals:
    """`options` replace those that `detect` had. Bare texts get ids that no node has."""
    base, options = saved.graph, dict(options)
    embeddings = options.pop("embeddings", None), options.pop("embedding_column", None)
    beside = {name: options.pop(name) for name in ATTRIBUTES if name in options}
    table = checked(TableOptions, saved.table.model_dump() | options)
    if isinstance(nodes, str | PathLike):
        if beside or not isinstance(edges, str | PathLike | None):
            raise InputError("with a nodes file, give the edges as a file too, and nothing else")
        extended, checks = read_new_nodes(base, Path(nodes), edges and Path(edges), table)
    else:
        if isinstance(nodes, Sequence | np.ndarray | pd.Series):
            nodes = _listed(list(nodes), base)
        if isinstance(edges, list | tuple | np.ndarray):
            edges = _paired(edges)
        table = _with_usual_names(table, nodes, edges)
        extended, checks = to_graph(nodes, edges, table, base=base, **beside)
    own = saved.reading.own_vectors(nodes, extended.ids[len(base) :], table, *embeddings)
    return Arrivals(base, extended, checks, table, own)


def labels_of(arrivals: Arrivals, nodes: Any, state: State) -> list[Answer]:
    """What the new nodes' table has in its label column, if it has one."""
    if not isinstance(nodes, str | PathLike | pd.DataFrame):
        return []
    ids, column = arrivals.table.id_column, arrivals.table.label_column
    wanted = Wanted((ids,), (column,), MAX_NODES, several={column: "first"})
    table = read_table(nodes, wanted, arrivals.table)
    if column not in table.cells:
        return []
    meant = {"keep_labels": [*arrivals.table.keep_labels, *state.classes]}
    classes = read_classes(table, arrivals.table.model_copy(update=meant))
    pairs = zip(table.cells[ids].to_pylist(), classes.labels.tolist(), strict=True)
    named = {id_: classes.names[label] for id_, label in pairs if label != UNLABELLED}
    return [Answer(id_, name) for id_, name in named.items() if fold(name) != SKIP]


def keep(transaction: Transaction, state: State, arrivals: Arrivals, labels: list[Answer]) -> int:
    """Append the nodes, their edges and their labels as one step."""
    old, graph = len(arrivals.base), arrivals.extended
    if twice := [id_ for id_ in arrivals.ids if id_ in state.nodes.index]:
        raise InputError(f"someone has just added nodes with the same ids ({show(twice)})")
    names = {answer.label: present_name(state, answer.label) for answer in labels}
    if odd := [name for name in names.values() if not is_a_name(name)]:
        raise InputError(f"the label {show(odd, 1)} is too long, or not printable")
    step = transaction.add_step("add", FILE, None, nodes=len(arrivals.ids))
    years = np.full(len(graph), np.nan) if graph.years is None else graph.years
    vectors: list[bytes | None] = [None] * len(arrivals.ids)
    if arrivals.own is not None:
        vectors = [vector.astype(VECTOR).tobytes() for vector in arrivals.own]
    rows = zip(arrivals.ids, graph.texts[old:], years[old:].tolist(), vectors, strict=True)
    transaction.add_rows("nodes", [(step, *row) for row in rows])
    fresh = ~np.isin(_codes(graph.edges), _codes(arrivals.base.edges))
    pairs = graph.edges[fresh].tolist()
    transaction.add_rows("edges", [(step, graph.ids[one], graph.ids[two]) for one, two in pairs])
    texts = dict(zip(arrivals.ids, graph.texts[old:], strict=True))
    given = [(step, at.id, names[at.label], digest(texts[at.id]), False) for at in labels]
    transaction.add_rows("verdicts", given)
    return step


def _listed(items: list[Any], base: Graph) -> pd.DataFrame:
    """Texts, or mappings such as a JSON request has."""
    if all(isinstance(item, dict) for item in items):
        return pd.DataFrame(items, dtype=object)
    if not all(isinstance(item, str) for item in items):
        raise InputError("a list of nodes must hold texts, or mappings with `id` and `text`")
    taken = set(base.ids)
    free = (id_ for number in count(1) if (id_ := f"new-{number}") not in taken)
    return pd.DataFrame({"id": list(islice(free, len(items))), "text": items}, dtype=object)


def _paired(edges: Any) -> pd.DataFrame:
    if not all(isinstance(pair, list | tuple | np.ndarray) and len(pair) == 2 for pair in edges):
        raise InputError("a list of edges must hold pairs of ids")
    return pd.DataFrame(list(edges), columns=["source", "target"], dtype=object)


def _with_usual_names(table: TableOptions, nodes: Any, edges: Any) -> TableOptions:
    """Data in memory may have the usual column names, whatever the files of `detect` had."""
    usual, changes = TableOptions(), {}
    keys = {
        "id_column": nodes,
        "text_columns": nodes,
        "source_column": edges,
        "target_column": edges,
    }
    for key, frame in keys.items():
        if isinstance(frame, pd.DataFrame):
            header = {fold(str(name)) for name in (*frame.columns, *frame.index.names)}
            own, common = (set(map(fold, np.atleast_1d(getattr(of, key)))) for of in (table, usual))
            if not own <= header and common <= header:
                changes[key] = getattr(usual, key)
    return table.model_copy(update=changes)


def _codes(edges: np.ndarray) -> np.ndarray:
    return edges[:, 0] << 32 | edges[:, 1]
