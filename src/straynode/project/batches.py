"""Says what is unusual about a batch of added nodes: a surge of a known class, or a new group."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from straynode.detect.groups import name_from
from straynode.graph.columns import counted, show
from straynode.project.excess import SMALLEST, Excess
from straynode.project.scene import Scene
from straynode.text.terms import key_terms

GROUPS_LISTED = 3


@dataclass(frozen=True)
class Surge:
    """`usual` is how many of so large a batch the class's earlier share would make."""

    name: str
    ids: list[str]
    usual: float

    def __str__(self) -> str:
        return (
            f"Surge of the known class {self.name!r}: {counted(len(self.ids), 'node')}, where "
            f"about {self.usual:,.0f} would be usual. They look ordinary for it."
        )


@dataclass(frozen=True)
class NewGroup:
    """`name` is made of key terms, and `nearest` is the class that the nodes would be taken for.

    `group` is the project's group that holds most of them, if one does.
    """

    name: str
    ids: list[str]
    nearest: str | None
    group: int | None

    def __str__(self) -> str:
        where = "" if self.group is None else f" Most are in group {self.group}."
        return (
            f"New group ({self.name}): {counted(len(self.ids), 'node')} that are alike and fit no "
            f"known class, such as {show(self.ids[:3])}.{where}"
        )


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
            findings = findings or ["No new group or surge stands out from the earlier nodes."]
            findings += self._other_groups()
        elif labelled < len(self.nodes):
            head += ". None is flagged, as there are too few labels to calibrate flags"
        return "\n".join([*self.notes, f"{head}.", *findings])

    def _other_groups(self) -> list[str]:
        """A group that grows along with the project is no news, but may still be a class."""
        told = [id_ for group in self.new_groups for id_ in group.ids]
        told += [id_ for surge in self.surges for id_ in surge.ids]
        rest = self.nodes[~self.nodes["id"].isin(told)]
        sizes = rest[["group", "group_name"]].value_counts().head(GROUPS_LISTED)
        return [
            f"Also in group {number} ({name}): {size:,} nodes."
            for (number, name), size in sizes[sizes >= SMALLEST].items()
        ]


def unusual(
    before: Scene, alone: pd.DataFrame, after: Scene, nodes: np.ndarray
) -> tuple[list[Surge], list[NewGroup]]:
    """`alone` has the flags that `before` gave each of `nodes` on its own, in their order."""
    state = after.state
    if alone["p_value"].isna().all():
        return [], []
    is_new = np.isin(np.arange(len(state.graph)), nodes)
    p_values = np.full(len(is_new), np.nan)
    p_values[nodes] = np.where(state.is_labelled[nodes], 1, alone["p_value"].fillna(1))
    # By id, as someone else may have added nodes meanwhile.
    judged = pd.concat([before.review().flags.set_index("id"), alone])["predicted_class"]
    predicted = pd.Index(state.classes).get_indexer(judged.reindex(state.graph.ids))
    classes = np.where(state.is_labelled, state.labels.clip(-1), predicted)
    excess = Excess(after.learner.points, is_new, p_values, classes, after.groups)
    surging, clumps = excess.find()

    def ids(some: np.ndarray) -> list[str]:
        return [state.graph.ids[node] for node in some.tolist()]

    surges = []
    for some in surging:
        code = classes[some[0]]
        usual = len(nodes) * float(np.mean(classes[~is_new] == code))
        surges.append(Surge(state.classes[code], ids(some), usual))
    texts = [[after.cleaned[node] for node in some] for some in clumps]
    new_groups = []
    for some, terms in zip(clumps, key_terms(texts, after.cleaned) if texts else [], strict=True):
        sizes, code = np.bincount(after.groups[some]), excess.commonest(some)
        group = int(sizes.argmax()) if sizes.max() > len(some) / 2 else 0
        nearest = state.classes[code] if code >= 0 else None
        new_groups.append(NewGroup(name_from(terms), ids(some), nearest, group or None))
    return surges, new_groups
