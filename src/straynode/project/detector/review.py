"""The review queue: a row for each judged node, and the groups of the strange ones."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from straynode.detect.basis import Basis
from straynode.detect.conformal import flag
from straynode.detect.copies import SET_APART, Copies
from straynode.detect.fitting import Fitted
from straynode.detect.groups import Group, Judged, find_groups, numbers_of
from straynode.detect.ridge import small_classes_first
from straynode.detect.spec import Rate
from straynode.encode.cosine import exact_nearest
from straynode.files import atomic, read_json, write_json
from straynode.graph.model import UNLABELLED, Graph

COLUMNS = (
    *("id", "flagged", "score", "p_value", "predicted_class", "group", "group_name", "signal"),
    *("nearest_1", "nearest_2", "nearest_3", "nearest_classes", "excerpt"),
    *("confidence", "runner_up"),
)
NEAREST = 3
LABELS_SEARCHED = 10_000
EXCERPT_CHARACTERS = 200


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
        return replace(self, flags=self.flags.assign(group_name=column), groups=groups)

    def save(self, folder: Path) -> None:
        with atomic(folder / "flags.parquet") as scratch:
            self.flags.to_parquet(scratch, index=False)
        groups = [asdict(group) for group in self.groups]
        saved = {"rate": self.rate.model_dump(), "groups": groups, "basis": asdict(self.basis)}
        write_json(folder / "review.json", saved)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_json(folder / "review.json")
        groups = [Group(**fields) for fields in saved["groups"]]
        flags = pd.read_parquet(folder / "flags.parquet")
        return cls(flags, groups, Rate(**saved["rate"]), Basis(**saved["basis"]))


@dataclass(frozen=True, eq=False)
class NearestLabels:
    """The labelled texts that a flag is explained by: one of each set of copies."""

    graph: Graph
    features: np.ndarray
    copies: Copies

    def nearest(self, queries: np.ndarray, count: int) -> np.ndarray:
        """For each query the nodes with the most similar texts, nearest first."""
        nodes, vectors = self._pool
        if not len(nodes):
            return np.empty((len(queries), 0), np.int64)
        return nodes[exact_nearest(vectors, queries, count)]

    @cached_property
    def _pool(self) -> tuple[np.ndarray, np.ndarray]:
        labels, place = self.graph.labels, self.copies.place
        labelled = np.flatnonzero((labels != UNLABELLED) & (place != SET_APART))
        ids = np.array([self.graph.ids[node] for node in labelled.tolist()], object)
        is_copy = self.copies.originals[place[labelled]] != labelled
        labelled = labelled[np.lexsort([ids.argsort().argsort(), is_copy])]
        nodes = labelled[np.unique(place[labelled], return_index=True)[1]]
        nodes = nodes[small_classes_first(labels[nodes])[:LABELS_SEARCHED]]
        return nodes, self.features[nodes]


def flagged_among(findings: pd.DataFrame, rate: Rate) -> np.ndarray:
    """Copies count once towards a false-discovery rate, and nodes with no p-value not at all."""
    p_values, places = findings["p_value"].to_numpy(), findings["place"].to_numpy()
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
    return find_groups(once, features[fitted.copies.originals], judged, earlier, last_number)


def review(
    graph: Graph, features: np.ndarray, fitted: Fitted, rate: Rate, groups: list[Group]
) -> Review:
    """The unlabelled nodes, flagged at `rate`. A copy is in its original's group."""
    copies, nodes = fitted.copies, fitted.findings["node"].to_numpy()
    numbers = numbers_of(groups, [graph.ids[node] for node in copies.originals.tolist()])
    found = fitted.findings.assign(group=np.append(numbers, 0)[copies.place[nodes]])
    ids, texts = ([column[node] for node in nodes.tolist()] for column in (graph.ids, graph.texts))
    flagged = flagged_among(found, rate)
    labelled = NearestLabels(graph, features, copies)
    flags = queue(found, ids, texts, flagged, features[nodes[flagged]], labelled, groups)
    return Review(flags, groups, rate, fitted.basis)


def queue(
    found: pd.DataFrame,
    ids: list[str],
    texts: list[str],
    flagged: np.ndarray,
    flagged_features: np.ndarray,
    labelled: NearestLabels,
    groups: list[Group],
) -> pd.DataFrame:
    """The table of flags. `found` are findings with a `group` each, which is 0 for none."""
    graph = labelled.graph
    classes = np.array([*graph.classes, None], object)
    explained = np.full((NEAREST + 2, len(ids)), None)
    nearest = labelled.nearest(flagged_features, NEAREST)
    for row, nodes in zip(np.flatnonzero(flagged), nearest.tolist(), strict=True):
        explained[: len(nodes), row] = [graph.ids[node] for node in nodes]
        explained[NEAREST, row] = "; ".join(classes[graph.labels[nodes]])
    explained[-1, flagged] = found["signal"].to_numpy()[flagged]
    scores, numbers = found["score"].to_numpy(), found["group"].to_numpy(np.int64)
    words = {
        "id": ids,
        "predicted_class": classes[found["predicted"].to_numpy()],
        "runner_up": classes[found["runner_up"].to_numpy()],
        "excerpt": list(map(excerpt, texts)),
    }
    names = ("nearest_1", "nearest_2", "nearest_3", "nearest_classes", "signal")
    words |= dict(zip(names, explained, strict=True))
    columns = {name: pd.array(values, "string") for name, values in words.items()} | {
        "flagged": flagged,
        "score": scores,
        "p_value": found["p_value"].to_numpy(),
        "confidence": found["confidence"].to_numpy(),
        "group": pd.arrays.IntegerArray(numbers.copy(), numbers == 0),
        "group_name": _group_names(numbers.tolist(), groups),
    }
    # Ids break ties, so that the order of the file's rows shows nowhere.
    by_id = np.array(ids, object).argsort()
    order = by_id[np.argsort(-scores[by_id], kind="stable")]
    return pd.DataFrame({name: columns[name][order] for name in COLUMNS})


def excerpt(text: str, limit: int = EXCERPT_CHARACTERS) -> str:
    """The start of a text, on one line."""
    return " ".join(text[:limit].split()) + "…" * (len(text) > limit)


def _group_names(numbers: list[int], groups: Sequence[Group]) -> pd.api.extensions.ExtensionArray:
    names = {group.number: group.name for group in groups}
    return pd.array(list(map(names.get, numbers)), "string")
