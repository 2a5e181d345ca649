"""The review queue: a row for each judged node, and the groups of the flagged ones."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from straynode.detect.conformal import flag
from straynode.detect.groups import (
    Group,
    Judged,
    find_groups,
    groups_of_batch,
    join_groups,
    numbers_of,
)
from straynode.detect.spec import Rate
from straynode.encode.cosine import exact_nearest
from straynode.files import atomic, read_json, write_json
from straynode.graph.model import UNLABELLED, Graph

COLUMNS = (
    *("id", "flagged", "score", "p_value", "predicted_class", "group", "group_name", "signal"),
    *("nearest_1", "nearest_2", "nearest_3", "nearest_classes", "excerpt"),
)
NEAREST = 3
LABELS_SEARCHED = 20_000
EXCERPT_CHARACTERS = 200


@dataclass(frozen=True, eq=False)
class Review:
    """`flags` has the highest score first. Only its flagged rows are explained."""

    flags: pd.DataFrame
    groups: list[Group]
    rate: Rate

    def named(self, names: dict[int, str]) -> Self:
        """With other names for some groups, by number."""
        groups = [replace(group, name=names.get(group.number, group.name)) for group in self.groups]
        column = _group_names(self.flags["group"], groups)
        return replace(self, flags=self.flags.assign(group_name=column), groups=groups)

    def save(self, folder: Path) -> None:
        with atomic(folder / "flags.parquet") as scratch:
            self.flags.to_parquet(scratch, index=False)
        groups = [asdict(group) for group in self.groups]
        write_json(folder / "review.json", {"rate": self.rate.model_dump(), "groups": groups})

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_json(folder / "review.json")
        groups = [Group(**fields) for fields in saved["groups"]]
        return cls(pd.read_parquet(folder / "flags.parquet"), groups, Rate(**saved["rate"]))


def review(
    graph: Graph,
    features: np.ndarray,
    verdicts: pd.DataFrame,
    rate: Rate,
    seed: int,
    earlier: Sequence[Group] = (),
    last_number: int = 0,
) -> Review:
    """Flag `verdicts` at `rate`, and group them.

    A group of the `earlier` fit keeps its number and name. No other gets one up to `last_number`.
    """
    groups = find_groups(graph, features, _judged(verdicts, rate), earlier, last_number)
    return review_again(graph, features, verdicts, rate, seed, groups)


def review_again(
    graph: Graph,
    features: np.ndarray,
    verdicts: pd.DataFrame,
    rate: Rate,
    seed: int,
    groups: list[Group],
) -> Review:
    """The review that found these `groups`. Format 1 lists no members, so its are found anew."""
    if not all(group.members for group in groups):
        return review(graph, features, verdicts, rate, seed, groups)
    numbers = numbers_of(groups, [graph.ids[node] for node in verdicts["node"].tolist()])
    return _queue(graph, features, verdicts.assign(group=numbers), rate, seed, groups)


def review_new(
    graph: Graph,
    features: np.ndarray,
    verdicts: pd.DataFrame,
    rate: Rate,
    seed: int,
    saved: list[Group],
    origin: np.ndarray,
) -> Review:
    """A flagged new node joins a `saved` group if it can. The others may form new groups."""
    judged, numbers = _judged(verdicts, rate), np.zeros(len(verdicts), np.int64)
    nodes = judged.nodes[judged.flagged]
    numbers[judged.flagged] = join_groups(saved, features, nodes, graph.adjacency[nodes], origin)
    rest = numbers == 0
    batch = Judged(*(values[rest] for values in astuple(judged)))
    last_number = max((group.number for group in saved), default=0)
    formed = groups_of_batch(graph, features, batch, origin, last_number)
    numbers[rest] = numbers_of(formed, [graph.ids[node] for node in batch.nodes.tolist()])
    return _queue(graph, features, verdicts.assign(group=numbers), rate, seed, [*saved, *formed])


def _judged(verdicts: pd.DataFrame, rate: Rate) -> Judged:
    nodes, scores, predicted = verdicts["node"], verdicts["score"], verdicts["predicted"]
    flagged = flag(verdicts["p_value"].to_numpy(), rate)
    return Judged(nodes.to_numpy(), scores.to_numpy(), predicted.to_numpy(), flagged)


def _queue(
    graph: Graph,
    features: np.ndarray,
    verdicts: pd.DataFrame,
    rate: Rate,
    seed: int,
    groups: list[Group],
) -> Review:
    verdicts = verdicts.sort_values("score", ascending=False, kind="stable", ignore_index=True)
    nodes, flagged = verdicts["node"].to_numpy(), flag(verdicts["p_value"].to_numpy(), rate)
    ids, classes = np.array(graph.ids, object), np.array(graph.classes, object)
    nearest = nearest_labelled(graph, features, nodes[flagged], seed)

    def where_flagged(values: object, kind: str = "string") -> pd.Series:
        return pd.Series(values, np.flatnonzero(flagged), kind).reindex(verdicts.index)

    group = verdicts["group"].astype("Int64").where(verdicts["group"] > 0)
    columns = {
        "id": pd.array(ids[nodes], "string"),
        "flagged": flagged,
        "score": verdicts["score"],
        "p_value": verdicts["p_value"],
        "predicted_class": pd.array(classes[verdicts["predicted"]], "string"),
        "group": group,
        "group_name": _group_names(group, groups),
        "signal": where_flagged(verdicts["signal"].to_numpy()[flagged]),
        **{f"nearest_{rank}": where_flagged(ids[near]) for rank, near in enumerate(nearest.T, 1)},
        "nearest_classes": where_flagged(
            ["; ".join(row) for row in classes[graph.labels[nearest]]]
        ),
        "excerpt": pd.array([excerpt(graph.texts[node]) for node in nodes.tolist()], "string"),
    }
    return Review(pd.DataFrame(columns)[list(COLUMNS)], groups, rate)


def nearest_labelled(
    graph: Graph, features: np.ndarray, nodes: np.ndarray, seed: int
) -> np.ndarray:
    """For each node the labelled nodes with the most similar texts, nearest first."""
    labelled = np.flatnonzero(graph.labels != UNLABELLED)
    labelled = np.sort(np.random.default_rng(seed).permutation(labelled)[:LABELS_SEARCHED])
    return labelled[exact_nearest(features[labelled], features[nodes], NEAREST)]


def excerpt(text: str, limit: int = EXCERPT_CHARACTERS) -> str:
    """The start of a text, on one line."""
    return " ".join(text[:limit].split()) + "…" * (len(text) > limit)


def _group_names(numbers: pd.Series, groups: Sequence[Group]) -> pd.Series:
    return numbers.map({group.number: group.name for group in groups}).astype("string")
