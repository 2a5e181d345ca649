"""The review queue: a row for each judged node, and the groups of the strange ones."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from straynode.detect.basis import Basis
from straynode.detect.conformal import flag
from straynode.detect.copies import SET_APART
from straynode.detect.fitting import Fitted
from straynode.detect.groups import Group, Judged, find_groups, numbers_of
from straynode.detect.spec import Rate
from straynode.encode.rows import picked
from straynode.files import Arrays, atomic, read_json, write_json
from straynode.graph.model import UNLABELLED, Graph
from straynode.project.detector.labelled import NEAREST, Labelled

COLUMNS = (
    *("id", "flagged", "score", "p_value", "predicted_class", "group", "group_name", "signal"),
    *("nearest_1", "nearest_2", "nearest_3", "nearest_classes", "excerpt"),
    *("confidence", "runner_up"),
)
EXCERPT_CHARACTERS = 200
STRING = pd.StringDtype()


@dataclass(frozen=True, eq=False)
class Review:
    """`flags` has the highest score first. Only its flagged rows are explained."""

    flags: pd.DataFrame
    groups: list[Group]
    rate: Rate
    basis: Basis

    def named(self, names: dict[int, str]) -> Self:
        """With other names for some groups, by number."""
        groups = [replace(group, name=names.get(group.number, group.name)) for group in self.groups]
        column = _group_names(self.flags["group"].fillna(0).tolist(), groups)
        return replace(
            self, flags=self.flags.assign(group_name=pd.array(column, STRING)), groups=groups
        )

    def save(self, folder: Path) -> None:
        with atomic(folder / "flags.parquet") as scratch:
            self.flags.to_parquet(scratch, index=False)
        groups = list(map(vars, self.groups))
        saved = {"rate": self.rate.model_dump(), "groups": groups, "basis": asdict(self.basis)}
        write_json(folder / "review.json", saved)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_json(folder / "review.json")
        groups = [Group(**fields) for fields in saved["groups"]]
        flags = pd.read_parquet(folder / "flags.parquet")
        return cls(flags, groups, Rate(**saved["rate"]), Basis(**saved["basis"]))


def flagged_among(findings: pd.DataFrame | Arrays, rate: Rate) -> np.ndarray:
    """Copies count once towards a false-discovery rate, and nodes with no p-value not at all."""
    p_values, places = np.asarray(findings["p_value"]), np.asarray(findings["place"])
    if rate.fdr is None:
        return flag(p_values, rate)
    judged, flagged = ~np.isnan(p_values), np.zeros(len(p_values), bool)
    _, firsts, sets = np.unique(places[judged], return_index=True, return_inverse=True)
    flagged[judged] = flag(p_values[judged][firsts], rate)[sets]
    return flagged


def group_nodes(
    graph: Graph,
    features: np.ndarray,
    fitted: Fitted,
    rate: Rate,
    earlier: Sequence[Group] = (),
    last_number: int = 0,
) -> list[Group]:
    """`earlier` groups keep their numbers and names, and new ones count on from `last_number`."""
    if fitted.calibration is None:
        return []
    once = fitted.copies.once(graph)
    rows = fitted.findings.assign(flagged=flagged_among(fitted.findings, rate))
    rows = rows[rows["place"] != SET_APART].drop_duplicates("place").sort_values("place")
    rows = rows[once.labels[rows["place"]] == UNLABELLED]
    judged = Judged(*(rows[name].to_numpy() for name in ("place", "score", "predicted", "flagged")))
    vectors = picked(features, fitted.copies.originals)
    return find_groups(once, vectors, judged, earlier, last_number, fitted.points)


def outcomes(graph: Graph, fitted: Fitted, rate: Rate, groups: list[Group]) -> Arrays:
    """The findings, with whether each node is `flagged`, and its `group` or 0.

    A copy is in its original's group.
    """
    found = {str(name): values.to_numpy() for name, values in fitted.findings.items()}
    numbers = numbers_of(groups, graph.ids)[fitted.copies.originals]
    group = np.append(numbers, 0)[fitted.copies.place[found["node"]]]
    return found | {"flagged": flagged_among(found, rate), "group": group}


def review(
    graph: Graph, features: np.ndarray, fitted: Fitted, rate: Rate, groups: list[Group]
) -> Review:
    """The unlabelled nodes, flagged at `rate`."""
    found = outcomes(graph, fitted, rate, groups)
    nodes, columns = found["node"].tolist(), (graph.ids, list(graph.texts))
    ids, texts = ([column[node] for node in nodes] for column in columns)
    flagged = picked(features, found["node"][found["flagged"]])
    nearest = Labelled.of(graph, features, fitted.copies).nearest(flagged)
    flags = as_frame(queue(found, ids, texts, nearest, graph, groups))
    return Review(flags, groups, rate, fitted.basis)


def queue(
    found: Arrays,
    ids: list[str],
    texts: list[str],
    nearest: np.ndarray,
    graph: Graph,
    groups: list[Group],
) -> Arrays:
    """The `COLUMNS` of the flags, from what `outcomes` gives. Those of words hold objects.

    `nearest` has a row of `graph`'s labelled nodes for each node that is flagged.
    """
    classes, flagged = np.array([*graph.classes, None], object), found["flagged"]
    explained = np.full((NEAREST + 2, len(ids)), None)
    for rank, nodes in enumerate(nearest.T.tolist()):
        explained[rank, flagged] = [graph.ids[node] for node in nodes]
    explained[NEAREST, flagged] = list(map("; ".join, classes[graph.labels[nearest]].tolist()))
    explained[-1, flagged] = found["signal"][flagged]
    words = {
        "id": np.array(ids, object),
        "predicted_class": classes[found["predicted"]],
        "runner_up": classes[found["runner_up"]],
        "group_name": np.array(_group_names(found["group"].tolist(), groups), object),
        "excerpt": np.array(list(map(excerpt, texts)), object),
    }
    names = ("nearest_1", "nearest_2", "nearest_3", "nearest_classes", "signal")
    words |= dict(zip(names, explained, strict=True))
    columns = found | words
    return {name: columns[name] for name in COLUMNS}


def as_frame(columns: Arrays) -> pd.DataFrame:
    """Of what `queue` gives, with the highest score first."""
    # Ids break ties, so that the order of the file's rows shows nowhere.
    by_id = columns["id"].astype(np.dtypes.StringDType()).argsort()
    order = by_id[np.argsort(-columns["score"][by_id], kind="stable")]
    typed: dict[str, Any] = {
        name: pd.array(values[order], STRING) if values.dtype == object else values[order]
        for name, values in columns.items()
    }
    typed["group"] = pd.arrays.IntegerArray(typed["group"].astype(np.int64), typed["group"] == 0)
    return pd.DataFrame(typed, copy=False)


def as_records(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Rows as JSON can hold them, with None for what is missing."""
    return [
        {
            name: None if pd.isna(cell) is True else cell
            for name, cell in zip(columns, row, strict=True)
        }
        for row in zip(*(values.tolist() for values in columns.values()), strict=True)
    ]


def excerpt(text: str, limit: int = EXCERPT_CHARACTERS) -> str:
    """The start of a text, on one line."""
    return " ".join(text[:limit].split()) + "…" * (len(text) > limit)


def _group_names(numbers: list[int], groups: Sequence[Group]) -> list[str | None]:
    names = {group.number: group.name for group in groups}
    return list(map(names.get, numbers))
