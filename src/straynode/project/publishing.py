"""Brings the files that `detect` has just written in line with a project's verdicts."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from straynode.detect.groups import Group
from straynode.detect.spec import DESCRIPTION, PUBLISHED, SUBFOLDER
from straynode.encode.forget import digests_in, forget_vectors
from straynode.files import read_json
from straynode.project import database
from straynode.project.detector.selfcheck import Trial, load_trials
from straynode.project.folder import Folder
from straynode.project.report.files import write_queue_files
from straynode.store.published import DAMAGED, MARKERS, amend

GRAPH_FILES = ("nodes.json", "graph.safetensors")


def republish(folder: Folder, store: Path, earlier: bytes | None) -> None:
    """`earlier` is the description of the detector that the run replaced."""
    _erase_spent_nodes(folder)
    if groups := _groups_to_keep(folder, earlier):
        folder.succeed(groups)
    scene = folder.scene(fresh=True)
    if scene.fit.saved is scene.state.nodes.base and not scene.needs_learner:
        return
    trials = _trials(folder, store)
    review = scene.review()
    with (
        folder.privacy().kept_in(*(folder.path / name for name in PUBLISHED)),
        TemporaryDirectory(".part", ".", folder.path) as scratch,
    ):
        write_queue_files(Path(scratch), scene.fit.saved, review, trials)
        amend(folder.path, Path(scratch))


def _erase_spent_nodes(folder: Folder) -> None:
    """Added nodes that were undone, or that the files now hold and may one day drop."""
    with database.reading(folder.database) as transaction:
        rows = transaction.rows("nodes")
    state = folder.state()
    base = state.nodes.base
    spent = {
        (step, id_): text
        for step, id_, text, *_ in rows
        if step in state.log.undone or id_ in base.graph.position
    }
    if not spent:
        return
    # Vectors first: after a kill, the rows still tell which texts are to go.
    if folder.path.resolve() in folder.cache.resolve().parents:
        last = folder.last_fit() or base
        added = last.reading.clean(state.graph.texts[len(base.graph) :])
        texts = [text for fit in (base, last) for text in fit.reading.clean([*spent.values()])]
        unwanted = digests_in([], texts) - digests_in([], base.graph.texts + added)
        forget_vectors(unwanted, folder.cache)
    with folder.writing() as (transaction, _):
        transaction.erase_nodes(spent)


def _groups_to_keep(folder: Folder, earlier: bytes | None) -> list[Group]:
    """Other settings on the same files start afresh, so that they give what a new folder would."""
    base = folder.state().nodes.base
    with suppress(*DAMAGED):
        before = json.loads(earlier or b"")
        now = read_json(folder.path / SUBFOLDER / DESCRIPTION)
        groups = [Group(**fields) for fields in before["groups"]]
        changed = any(before["checksums"][name] != now["checksums"][name] for name in GRAPH_FILES)
        ids = {id_ for group in groups for id_ in group.typical}
        if changed and not ids.isdisjoint(base.graph.ids):
            return groups
    return []


def _trials(folder: Folder, store: Path) -> list[Trial]:
    """The self-check of the run, which is on the files' labels."""
    key = read_json(next(folder.path.glob(MARKERS)))["recipe"]["inputs"]["trials"]
    return load_trials(store / "hide_classes" / key)
