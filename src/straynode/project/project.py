"""`Project`: the review loop, for the commands, the page and Python alike."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from straynode.detect.spec import Rate
from straynode.errors import InputError
from straynode.project import adding, edits, overview, queue, verdicts
from straynode.project import audit as audits
from straynode.project.batches import Batch, unusual
from straynode.project.detector.incoming import Incoming, read_incoming
from straynode.project.detector.review import as_records
from straynode.project.folder import Folder
from straynode.project.log import REVIEWER, Step
from straynode.project.picking import Pick
from straynode.project.scene import Scene
from straynode.project.verdicts import Receipt, VerdictError
from straynode.validation import checked


class Project:
    """A folder that `straynode detect` wrote, with the verdicts and nodes that it has got since.

    Threads may share one, and processes a folder. What a method has recorded when it returns is on
    disk. `author` is noted in the history. `method` names a plug-in detector again, whose code is
    then run, and `encoder` says where a local encoder has moved to.
    """

    def __init__(
        self,
        folder: str | PathLike[str],
        *,
        author: str | None = None,
        method: str | None = None,
        encoder: str | None = None,
    ) -> None:
        self.folder, self.author = Folder(Path(folder), method, encoder), author
        self.folder.state()

    def __repr__(self) -> str:
        return f"Project({str(self.folder.path)!r})"

    def next(
        self,
        n: int = 20,
        *,
        audit: bool = False,
        suspects: bool = False,
        group: int | None = None,
        taken: Iterable[str] = (),
    ) -> pd.DataFrame:
        """Up to `n` nodes to review, with an empty `label`: by default, those that teach most.

        `audit` draws at random, `suspects` lists labels that are probably wrong, and `group` a
        group's least typical members. The ids in `taken` are with another reviewer.
        """
        if n < 1:
            raise InputError(f"the number of nodes must be 1 or more, not {n}")
        if audit + suspects + (group is not None) > 1:
            raise InputError("choose one of `audit`, `suspects` and `group`")
        taken = set(map(str, taken))
        scene = self._with_draws(n, taken) if audit else self.folder.scene()
        index = scene.state.nodes.index
        away = sorted(index[id_] for id_ in taken if id_ in index)
        if audit:
            picks = queue.at_random(scene, audits.unanswered(scene.state))
        elif suspects:
            picks = queue.probably_wrong(scene)
        elif group is not None:
            picks = self._shown(scene, int(group))
        else:
            picks = queue.most_instructive(scene, n, away)
        return queue.as_table(scene, [each for each in picks if each.node not in away][:n])

    def label(self, source: Any, /, **options: Any) -> Receipt:
        """Record a mapping from ids to verdicts, or the `id` and `label` of a frame or a file.

        If some cannot be, `VerdictError` is raised once the others are. `options` are those of
        reading, such as `encoding`.
        """
        answers = verdicts.read_answers(source, self.folder.state(), options)
        with self.folder.writing() as (transaction, state):
            receipt = verdicts.record(transaction, state, answers, REVIEWER, self.author)
        if receipt.refused:
            raise VerdictError(receipt)
        return receipt

    def label_group(self, group: int, label: str, *, until: int | None = None) -> Receipt:
        """One verdict for the members of a group that `next(group=...)` has shown.

        Members that a person has answered singly keep that answer. Listings after the step
        `until`, which may be a colleague's and have other members, do not count.
        """
        with self.folder.writing() as (transaction, state):
            receipt = edits.label_group(transaction, state, int(group), label, self.author, until)
        if receipt.refused:
            raise VerdictError(receipt)
        return receipt

    def undo(self, *steps: int) -> list[Step]:
        """Take back some steps of the `history`, or else the `author`'s last, or anyone's."""
        with self.folder.writing() as (transaction, state):
            return edits.undo(transaction, state, steps, self.author)

    def retract(self, *ids: str) -> int:
        """Leave nodes as if they never had a verdict. Returns the step."""
        with self.folder.writing() as (transaction, state):
            return edits.retract(transaction, state, map(str, ids), self.author)

    def rename(self, old: str, new: str) -> int:
        """Also in the files' labels, which stay as they are on disk. Returns the step."""
        with self.folder.writing() as (transaction, state):
            return edits.rename(transaction, state, old, new, self.author, merge=False)

    def merge(self, old: str, into: str) -> int:
        """Give the nodes of one class to another, or to `(other)`. Returns the step."""
        with self.folder.writing() as (transaction, state):
            return edits.rename(transaction, state, old, into, self.author, merge=True)

    def name_classes(self, names: Iterable[str]) -> int | None:
        """Classes that are suggested from their names until they have labels."""
        if isinstance(names, str):
            raise InputError("the names of the classes must be a list")
        with self.folder.writing() as (transaction, state):
            return edits.name_classes(transaction, state, names, self.author)

    def add(self, nodes: Any, edges: Any = None, **options: Any) -> Batch:
        """Keep new nodes, with their edges and any labels, and say what is unusual about them."""
        before = self.folder.scene(fresh=True)
        arrivals = read_incoming(before.fit.saved, nodes, edges, options)
        labels = adding.labels_of(arrivals, before.state, "label_column" in options)
        inputs, cache = (arrivals.source, edges, options.get("embeddings")), self.folder.cache
        cleaned = adding.without_new_boilerplate(arrivals, before)
        with self.folder.privacy(*inputs).for_new_files(cache):
            alone = before.judge(cleaned, cache=cache, own=arrivals.own).flags
        with self.folder.writing(*inputs) as (transaction, state):
            step = adding.keep(transaction, state, arrivals, labels, self.author)
        after = self.folder.scene(fresh=True)
        added = np.array([after.state.nodes.place(id_) for id_ in arrivals.ids])
        findings = unusual(before, alone.set_index("id").loc[arrivals.ids], after, added)
        return Batch(step, after.table(added), *findings, arrivals.checks["notes"])

    def predict(
        self, nodes: Any, edges: Any = None, *, fresh: bool = True, **options: Any
    ) -> pd.DataFrame:
        """The rows of `straynode score`, in the order given. Nothing is kept.

        `nodes` is a list of texts or of mappings, a data frame or a file. `options` are those of
        reading, `embeddings` or `embedding_column`, and `false_alarm_rate` or `fdr`. Without
        `fresh`, the last fit serves as it is.
        """
        scene, arrivals, rate = self._incoming(nodes, edges, fresh, options)
        return arrivals.in_order(scene.judge(arrivals.extended, rate, own=arrivals.own).flags)

    def predict_records(
        self, nodes: Any, edges: Any = None, *, fresh: bool = True, **options: Any
    ) -> list[dict[str, Any]]:
        """`predict`'s rows as mappings, which for a few nodes is quicker than a data frame."""
        scene, arrivals, rate = self._incoming(nodes, edges, fresh, options)
        if scene.needs_learner:
            return overview.records(
                arrivals.in_order(scene.judge(arrivals.extended, rate, own=arrivals.own).flags)
            )
        columns = scene.fit.saved.columns(arrivals.extended, rate, own=arrivals.own)
        return [row | {"group": row["group"] or None} for row in as_records(columns)]

    def table(self) -> pd.DataFrame:
        """Every node with its label or its predicted class, as `straynode export` writes it."""
        return self.folder.scene(fresh=True).table()

    def node(self, id: str) -> dict[str, Any]:
        """A row of `table` with `suggestions`, `nearest` labelled nodes and linked `neighbours`."""
        scene = self.folder.scene()
        return overview.node(scene, scene.state.nodes.place(id))

    def classes(self) -> pd.DataFrame:
        """Each class's labels by origin, and the unflagged nodes that are `predicted` as it."""
        return overview.classes(self.folder.scene())

    def groups(self) -> pd.DataFrame:
        """The candidate classes that have unlabelled members, the largest first."""
        return overview.groups(self.folder.scene())

    def members(self, group: int) -> pd.DataFrame:
        """The rows of `table` for a group, the least typical first."""
        scene = self.folder.scene()
        return scene.table(queue.members(scene, int(group)))

    def search(self, query: str = "", *, label: str | None = None, limit: int = 50) -> pd.DataFrame:
        """The rows of `table` that have `query` as their id, or all its words in their text.

        `label` keeps those labelled or predicted so. `attrs["matches"]` counts past the limit.
        """
        return overview.search(self.folder.scene(), query, label, limit)

    def progress(self) -> overview.Progress:
        return overview.progress(self.folder.scene())

    def history(self) -> pd.DataFrame:
        """The steps that `undo` takes, oldest first."""
        return overview.history(self.folder.state().log)

    def refit(self) -> None:
        """Bring the flags and groups up to date now. `table`, `predict` and `add` do so anyway."""
        self.folder.scene(fresh=True)

    @property
    def is_stale(self) -> bool:
        """Whether `refit` has anything to do."""
        return self.folder.is_stale()

    def _incoming(
        self, nodes: Any, edges: Any, fresh: bool, options: dict[str, Any]
    ) -> tuple[Scene, Incoming, Rate]:
        rate = {name: options.pop(name) for name in Rate.model_fields if name in options}
        scene = self.folder.scene(fresh=fresh)
        arrivals = read_incoming(scene.fit.saved, nodes, edges, options, whole=False)
        return scene, arrivals, checked(Rate, rate) if rate else scene.fit.saved.rate

    def _with_draws(self, count: int, taken: set[str]) -> Scene:
        """Nodes that were drawn and not answered come first, or the sample would not be random."""

        def lacking(scene: Scene) -> int:
            waiting = {scene.state.graph.ids[node] for node in audits.unanswered(scene.state)}
            return count - len(waiting - taken)

        if lacking(scene := self.folder.scene()) <= 0:
            return scene
        scene = self.folder.scene(fresh=True)
        ids = scene.state.graph.ids
        flags = (
            dict(zip(ids, scene.flagged.tolist(), strict=True)) if scene.fit.is_calibrated else {}
        )
        with self.folder.writing() as (transaction, state):
            nodes = audits.draw(state, lacking(scene), scene.fit.saved.algorithm.seed)
            if drawn := [state.graph.ids[node] for node in nodes.tolist()]:
                flagged = list(map(flags.get, drawn))
                transaction.add_step("draw", REVIEWER, self.author, ids=drawn, flagged=flagged)
        return self.folder.scene()

    def _shown(self, scene: Scene, group: int) -> list[Pick]:
        picks = queue.least_typical(scene, group)
        ids = [scene.state.graph.ids[each.node] for each in picks]
        with self.folder.writing() as (transaction, _):
            transaction.add_step("show", REVIEWER, self.author, group=group, ids=ids)
        return picks
