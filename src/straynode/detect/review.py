"""The review queue: a row for each judged node, and the groups of the flagged ones."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from straynode.detect.conformal import flag
from straynode.detect.groups import Group, group_nodes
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
    """`flags` has the highest score first. Only its flagged rows are explained and grouped."""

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
) -> Review:
    """Flag `verdicts` at `rate`. A flagged node joins one of the `earlier` groups if it can."""
    verdicts = verdicts.sort_values("score", ascending=False, kind="stable", ignore_index=True)
    nodes, flagged = verdicts["node"].to_numpy(), flag(verdicts["p_value"].to_numpy(), rate)
    ids, classes = np.array(graph.ids, object), np.array(graph.classes, object)
    numbers, groups = group_nodes(graph, features, nodes[flagged], seed, earlier)
    groups = [*earlier, *groups]
    nearest = nearest_labelled(graph, features, nodes[flagged], seed)

    def where_flagged(values: object, kind: str = "string") -> pd.Series:
        return pd.Series(values, np.flatnonzero(flagged), kind).reindex(verdicts.index)

    group = where_flagged(numbers, "Int64")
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
