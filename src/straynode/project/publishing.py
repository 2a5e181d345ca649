"""Brings the files that `detect` has just written in line with a project's verdicts."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from straynode.detect.groups import Group
from straynode.detect.selfcheck import Trial, load_trials
from straynode.detect.spec import DESCRIPTION, PUBLISHED, SUBFOLDER
from straynode.files import read_json
from straynode.project.folder import Folder
from straynode.report.queue_files import write_queue_files
from straynode.store.views import DAMAGED, MARKERS, amend

GRAPH_FILES = ("nodes.json", "graph.safetensors")


def republish(folder: Folder, store: Path, earlier: bytes | None) -> None:
    """`earlier` is the description of the detector that the run replaced."""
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
