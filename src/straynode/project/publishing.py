"""Brings the files that `detect` has just written in line with a project's verdicts."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from straynode.detect.groups import Group
from straynode.detect.selfcheck import Trial
from straynode.detect.spec import DESCRIPTION, PUBLISHED, SUBFOLDER
from straynode.files import read_json, write_text
from straynode.project.folder import Folder
from straynode.report.export import write_table
from straynode.report.queue import summary, write_groups
from straynode.report.queue_page import write_report
from straynode.store.views import DAMAGED, MARKERS, amend

GRAPH_FILES = ("nodes.json", "graph.safetensors")


def republish(folder: Folder, store: Path, earlier: bytes | None) -> None:
    """`earlier` is the description of the detector that the run replaced."""
    if groups := _groups_to_keep(folder, earlier):
        folder.succeed(groups)
    scene = folder.scene(fresh=True)
    if scene.fit.saved is scene.state.nodes.base and not scene.state.log.named_classes:
        return
    trials = _trials(folder, store)
    review = scene.review()
    with (
        folder.privacy().kept_in(*(folder.path / name for name in PUBLISHED)),
        TemporaryDirectory(".part", ".", folder.path) as scratch,
    ):
        drafts = Path(scratch)
        write_table(review.flags, drafts / "flags.csv")
        write_table(review.flags, drafts / "flags.parquet")
        write_groups(review, drafts / "groups.csv")
        notes = scene.fit.saved.checks.get("notes", [])
        write_text(drafts / "summary.txt", summary(review, "unlabelled", notes))
        write_report(drafts / "report.html", scene.fit.saved, review, trials)
        amend(folder.path, drafts)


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
    return [Trial(**fields) for fields in read_json(store / "hide_classes" / key / "trials.json")]
