"""Says what is unusual about a batch of added nodes: a surge of a known class, or a new group.

Both put many like nodes where there were few. But a surge's nodes look ordinary when each is
judged on its own, and a new group's do not.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc

from straynode.graph.columns import counted
from straynode.project.scene import Scene

SMALLEST_GROUP = 3
# The median p-value of nodes that are judged alone: 0.5 for a known class.
STRANGE = 0.15
LEAST_RISE, SURGE_LEVEL = 2, 0.01


@dataclass(frozen=True)
class Surge:
    """`usual` is how many of so large a batch the class's earlier share would make."""

    name: str
    size: int
    usual: float

    def __str__(self) -> str:
        return (
            f"Surge of the known class {self.name!r}: {counted(self.size, 'node')}, where about "
            f"{self.usual:,.0f} would be usual. They look like its labelled nodes."
        )


@dataclass(frozen=True)
class NewGroup:
    """`size` counts the batch's members, and `earlier` the others.

    `group` is None for nodes that are too little flagged to form one. `nearest` is the class that
    they would be taken for.
    """

    group: int | None
    name: str
    size: int
    earlier: int
    nearest: str | None

    def __str__(self) -> str:
        nodes = counted(self.size, "node")
        if self.group is None:
            return f"Perhaps a new group: {nodes} lie near {self.nearest!r}, but are unlike it."
        if self.earlier >= SMALLEST_GROUP:
            return f"Group {self.group} ({self.name}) grew by {nodes}, from {self.earlier:,}."
        return f"New group {self.group} ({self.name}): {nodes} that look like no class."


@dataclass(frozen=True, eq=False)
class Batch:
    """`nodes` has a row for each added node, as in the export. `step` is what `undo` takes."""

    step: int
    nodes: pd.DataFrame
    surges: list[Surge]
    new_groups: list[NewGroup]
    notes: list[str]

    def __str__(self) -> str:
        head = f"Added {counted(len(self.nodes), 'node')} as step {self.step}"
        if labelled := self.nodes["label"].count():
            head += f", {labelled:,} of them labelled"
        findings = list(map(str, [*self.new_groups, *self.surges]))
        if self.nodes["p_value"].count():
            head += f". Flagged: {self.nodes['flagged'].sum():,}"
            findings = findings or ["The batch shows no new group and no surge."]
        elif labelled < len(self.nodes):
            head += ". None is flagged, as there are too few labels to calibrate flags"
        return "\n".join([*self.notes, f"{head}.", *findings])


def unusual(
    before: Scene, alone: pd.DataFrame, after: Scene, nodes: np.ndarray
) -> tuple[list[Surge], list[NewGroup]]:
    """`alone` has the flags that `before` gave each of `nodes` on its own, in their order."""
    p_values = alone["p_value"].to_numpy(float)
    if np.isnan(p_values).all():
        return [], []
    state = after.state
    is_open = ~state.is_labelled[nodes]
    classes = pd.Series(state.names[nodes]).where(~is_open, alone["predicted_class"].to_numpy())
    new_groups, is_ordinary = [], np.ones(len(nodes), bool)
    for group in after.fit.review.groups:
        inside = after.groups[nodes] == group.number
        if inside.sum() >= SMALLEST_GROUP and np.median(p_values[inside]) <= STRANGE:
            size, everyone = int(inside.sum()), int(np.count_nonzero(after.groups == group.number))
            nearest = classes[inside].mode()[0]
            new_groups.append(NewGroup(group.number, group.name, size, everyone - size, nearest))
            is_ordinary &= ~inside
    surges = []
    for surge in _in_excess(before, classes[is_ordinary]):
        inside = is_ordinary & (classes == surge.name).to_numpy()
        if np.median(np.where(is_open, p_values, 1)[inside]) > STRANGE:
            surges.append(surge)
        elif all(group.nearest != surge.name for group in new_groups):
            new_groups.append(NewGroup(None, "", surge.size, 0, surge.name))
    return surges, sorted(new_groups, key=lambda group: -group.size)


def _in_excess(before: Scene, classes: pd.Series) -> Iterator[Surge]:
    """A one-sided binomial test for each class, with Bonferroni's correction."""
    state = before.state
    codes = np.where(state.is_labelled, state.labels, before.beliefs.predicted)[~before.flagged]
    counts = 1 + np.bincount(codes[codes >= 0], minlength=len(state.classes))
    shares = dict(zip(state.classes, counts / counts.sum(), strict=True))
    for name, size in classes.value_counts().items():
        if name in shares and size >= LEAST_RISE * (usual := shares[name] * len(classes)):
            chance = betainc(size, len(classes) - size + 1, shares[name])
            if size >= SMALLEST_GROUP and chance * len(shares) < SURGE_LEVEL:
                yield Surge(name, int(size), float(usual))
