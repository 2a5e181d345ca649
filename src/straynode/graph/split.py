"""The part of a graph and of its labels that a method may see."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from straynode.files import read_arrays, read_json, write_arrays, write_json
from straynode.graph.model import Graph


@dataclass(frozen=True, eq=False)
class Split:
    """All that a method may know. Indices count positions in `nodes`.

    `nodes` lists the graph's nodes that take part. The first `present` exist while fitting, and
    the rest arrive later. `labels` indexes `classes`, and is set on `train` and `validation` only.
    `exposure` holds the nodes given to methods that train on real outliers.
    """

    classes: list[str]
    nodes: np.ndarray
    present: int
    labels: np.ndarray
    train: np.ndarray
    validation: np.ndarray
    exposure: np.ndarray

    def visible(self, graph: Graph, *, late: bool = False) -> Graph:
        """The graph with its hidden labels gone; with `late`, after the late nodes have come."""
        size = len(self.nodes) if late else self.present
        part = graph.subgraph(self.nodes[:size])
        return replace(part, labels=self.labels[:size], classes=self.classes)

    def save(self, folder: Path) -> None:
        write_json(folder / "split.json", {"classes": self.classes, "present": self.present})
        arrays = {name: value for name, value in vars(self).items() if hasattr(value, "shape")}
        write_arrays(folder / "split.safetensors", arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**read_json(folder / "split.json") | read_arrays(folder / "split.safetensors"))


def halve(members_by_class: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Deal each class's shuffled nodes to training and validation in turn."""
    train = np.concatenate([members[0::2] for members in members_by_class])
    validation = np.concatenate([members[1::2] for members in members_by_class])
    return np.sort(train), np.sort(validation)
