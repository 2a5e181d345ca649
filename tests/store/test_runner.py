import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from straynode.errors import StraynodeError
from straynode.store.plan import Plan
from straynode.store.published import JOURNAL, check_replaceable
from straynode.store.runner import run

SCRIPTS = {
    "copy": "(job.output / job.settings.get('name', 'out')).write_text(job.files['a'].read_text())",
    "follow": "(job.output / 'out').write_text((job.inputs['up'] / 'out').read_text())",
    "edit_and_undo": "text = job.files['a'].read_text(); job.files['a'].write_text('other'); "
    "(job.output / 'out').write_text('other'); job.files['a'].write_text(text)",
    "draw": "import uuid; (job.output / 'out').write_text(uuid.uuid4().hex)",
    "draw_two": "import uuid; [(job.output / n).write_text(uuid.uuid4().hex) for n in 'xy']",
    "fail": "(job.output / 'out').write_text('half'); raise OSError('No space left on device')",
}


@pytest.fixture
def plan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for stage, body in SCRIPTS.items():
        (tmp_path / f"{stage}.py").write_text(f"def main(job):\n    {body}\n")
    (tmp_path / "a").write_text("first")
    (tmp_path / "b").write_text("second")
    return Plan(tmp_path, tmp_path / "store", tmp_path / "cache")


def add(plan, stage, **recipe):
    return plan.add(stage, "test", files={"a": plan.scripts / "a"}, **recipe)


def build(plan, artifact):
    run(json.loads(plan.job_description(artifact)))


def test_files_count_by_content_and_role_not_by_path(plan):
    a, b, twin = (plan.scripts / name for name in ("a", "b", "twin"))
    twin.write_text("first")
    key = plan.add("copy", "one", files={"x": a, "y": b}).key
    assert plan.add("copy", "other", files={"y": b, "x": twin}, context={"threads": 4}).key == key
    assert plan.add("copy", "one", files={"x": b, "y": a}).key != key


VALUES = st.dictionaries(st.text(max_size=2), st.none() | st.integers(0, 2) | st.text(max_size=2))


@settings(derandomize=True, deadline=None)
@given(VALUES, VALUES)
def test_keys_are_equal_exactly_when_settings_are(first, second):
    plan = Plan(Path(__file__).parents[2] / "scripts", Path("store"), Path("cache"))
    keys = [plan.add("run_job", "", settings=values).key for values in (first, second)]
    assert (keys[0] == keys[1]) == (first == second)


@pytest.mark.parametrize("edited", ["a", "copy.py"])
def test_an_edit_after_planning_stores_nothing(plan, edited):
    artifact = add(plan, "copy")
    with (plan.scripts / edited).open("a") as file:
        file.write("# edited")
    with pytest.raises(StraynodeError, match=f"{edited} changed"):
        build(plan, artifact)
    assert not artifact.stored


@pytest.mark.parametrize("stage", ["edit_and_undo", "fail"])
def test_a_job_that_goes_wrong_leaves_nothing(plan, stage):
    artifact = add(plan, stage)
    with pytest.raises((StraynodeError, OSError)):
        build(plan, artifact)
    assert list(artifact.folder.iterdir()) == []


def test_a_damaged_artifact_is_withdrawn_and_rebuilt(plan):
    first = add(plan, "copy")
    second = plan.add("follow", "test", inputs={"up": first})
    build(plan, first)
    assert plan.pending([second]) == [second]
    (first.folder / "out").write_text("fir")
    with pytest.raises(StraynodeError, match="damaged"):
        build(plan, second)
    assert plan.pending([second]) == [first, second]
    for artifact in plan.pending([second]):
        build(plan, artifact)
    assert (second.folder / "out").read_text() == "first"


def test_a_publication_holds_one_version_and_keeps_what_the_user_put_there(plan):
    publication = plan.scripts / "results"
    old, new = (
        add(plan, "copy", settings={"name": name}, folder=publication) for name in ("old", "new")
    )
    build(plan, old)
    (publication / "notes").write_text("mine")
    build(plan, new)
    assert {path.name for path in publication.iterdir()} == {
        "new",
        "notes",
        new.manifest.name,
        JOURNAL,
    }


def test_finished_files_outlive_a_manifest_that_another_run_deleted(plan):
    first = add(plan, "draw")
    second = plan.add("follow", "test", inputs={"up": first})
    build(plan, first)
    drawn = (first.folder / "out").read_text()
    for artifact in (first, second):
        first.manifest.unlink()
        build(plan, artifact)
        assert first.stored
        assert (artifact.folder / "out").read_text() == drawn


def test_a_manifest_that_a_kill_left_half_written_is_cleared_away(plan):
    artifact = add(plan, "draw")
    build(plan, artifact)
    left = artifact.manifest.rename(artifact.folder / f".{'0' * 32}.part")
    build(plan, artifact)
    assert artifact.stored and not left.exists()


@pytest.mark.parametrize("damage", ["{", "[]", '{"outputs": 3}'])
def test_a_damaged_marker_is_replaced(plan, damage):
    publication = plan.scripts / "results"
    old, new = (
        add(plan, "copy", settings={"name": name}, folder=publication) for name in ("old", "new")
    )
    build(plan, old)
    old.manifest.write_text(damage)
    build(plan, new)
    assert new.stored and not old.stored


@pytest.mark.parametrize("published_before", [False, True])
def test_a_publication_replaces_no_file_that_the_user_wrote_or_edited(plan, published_before):
    mine = plan.scripts / "results" / "out"
    publication = add(plan, "copy", folder=mine.parent, context={"outputs": [str(mine)]})
    mine.parent.mkdir()
    if published_before:
        build(plan, publication)
    mine.write_text("mine")
    for step in (lambda: check_replaceable(publication), lambda: build(plan, publication)):
        with pytest.raises(StraynodeError, match="move it away or delete it"):
            step()
    assert mine.read_text() == "mine"


def test_a_publication_that_was_cut_off_halfway_is_not_refused(plan, monkeypatch):
    folder, replace = plan.scripts / "results", Path.replace
    publication = add(
        plan, "draw_two", folder=folder, context={"outputs": [folder / "x", folder / "y"]}
    )
    build(plan, publication)
    publication.manifest.unlink()  # as Snakemake does
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Path, "replace", lambda a, b: 1 / 0 if b.name == "y" else replace(a, b))
        build(plan, publication)
    check_replaceable(publication)
    build(plan, publication)
    assert publication.stored
