"""Keeps nodes that arrive after `detect`."""

from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd

from straynode.errors import InputError
from straynode.graph.assemble import MAX_NODES
from straynode.graph.columns import Wanted, fold, show
from straynode.graph.labels import read_classes
from straynode.graph.model import UNLABELLED, Graph
from straynode.project.database import VECTOR, Transaction
from straynode.project.detector.incoming import Incoming
from straynode.project.log import FILE, SKIP
from straynode.project.scene import Scene
from straynode.project.state import State, digest
from straynode.project.verdicts import Answer, is_a_name, present_name, read_table


def labels_of(arrivals: Incoming, state: State, is_named: bool) -> list[Answer]:
    """What the new nodes' table has in its label column, which it must have if that `is_named`."""
    nodes, ids, column = arrivals.source, arrivals.table.id_column, arrivals.table.label_column
    if not column or not isinstance(nodes, str | PathLike | pd.DataFrame):
        return []
    required, optional = ((ids, column), ()) if is_named else ((ids,), (column,))
    keys = {column: "label_column"}
    wanted = Wanted(required, optional, MAX_NODES, keys=keys, several={column: "first"})
    table = read_table(nodes, wanted, arrivals.table)
    if column not in table.cells:
        return []
    meant = {"keep_labels": [*arrivals.table.keep_labels, *state.classes]}
    classes = read_classes(table, arrivals.table.model_copy(update=meant))
    pairs = zip(table.cells[ids].to_pylist(), classes.labels.tolist(), strict=True)
    named = {id_: classes.names[label] for id_, label in pairs if label != UNLABELLED}
    return [Answer(id_, name) for id_, name in named.items() if fold(name) != SKIP]


def without_new_boilerplate(arrivals: Incoming, before: Scene) -> Graph:
    """Or a signature that comes with the batch would make each of its nodes look strange."""
    graph, old = arrivals.extended, len(arrivals.base)
    if (cleaner := before.fit.saved.reading.cleaner) is None:
        return graph
    if (extended := cleaner.extended(before.cleaned, graph.texts[old:])) is cleaner:
        return graph
    return replace(graph, texts=[*graph.texts[:old], *map(extended.clean, graph.texts[old:])])


def keep(
    transaction: Transaction,
    state: State,
    arrivals: Incoming,
    labels: list[Answer],
    author: str | None,
) -> int:
    """Append the nodes, their edges and their labels as one step."""
    old, graph = len(arrivals.base), arrivals.extended
    if twice := [id_ for id_ in arrivals.ids if id_ in state.nodes.index]:
        raise InputError(f"someone has just added nodes with the same ids ({show(twice)})")
    names = {answer.label: present_name(state, answer.label) for answer in labels}
    if odd := [name for name in names.values() if not is_a_name(name)]:
        raise InputError(f"the label {show(odd, 1)} is too long, or not printable")
    step = transaction.add_step("add", FILE, author, nodes=len(arrivals.ids))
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


def _codes(edges: np.ndarray) -> np.ndarray:
    return edges[:, 0] << 32 | edges[:, 1]
