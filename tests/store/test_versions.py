import itertools
import json
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from straynode.fingerprint import hash_file
from straynode.store import runner
from straynode.store.versions import LOCK, new_version, read_version

NAMES = ("a.txt", "z.txt")


def save(folder, text):
    with new_version(folder / "it.json", {"format": 2, "text": text}) as files:
        for name in NAMES:
            (files / name).write_text(text)


def save_as_format_1(folder, text):
    folder.mkdir(parents=True, exist_ok=True)
    for name in NAMES:
        (folder / name).write_text(text)
    checksums = {name: hash_file(folder / name) for name in NAMES}
    (folder / "it.json").write_text(json.dumps({"format": 1, "text": text, "checksums": checksums}))


def publish(folder, text, write=save):
    """As a job of the workflow does."""
    scratch = folder.parent.with_name("scratch")
    shutil.rmtree(scratch, ignore_errors=True)
    write(scratch / folder.name, text)
    runner._publish(scratch, folder.with_name(f".{'0' * 24}.json"), {}, [str(folder / "it.json")])


def publish_format_1(folder, text):
    publish(folder, text, save_as_format_1)


def contents(description, files):
    (text,) = {description["text"], *((files / name).read_text() for name in NAMES)}
    return text


def load(folder):
    return read_version(folder / "it.json", contents)


def killed_at(step, work):
    """Whether `work` came as far as its `step`th rename or removal, and died there."""
    if not (child := os.fork()):
        steps = itertools.count()

        def die(event, _):
            if event in ("os.rename", "os.remove", "os.rmdir") and next(steps) == step:
                os._exit(9)

        try:
            sys.addaudithook(die)
            work()
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, 9)
    return status == 9


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    ("first", "second"),
    [
        *((None, save), (save, save), (save_as_format_1, save)),
        *((publish, publish), (publish_format_1, publish)),
    ],
)
def test_a_kill_at_any_step_leaves_the_old_or_the_new_and_blocks_no_retry(
    tmp_path, first, second, monkeypatch
):
    monkeypatch.setattr(os, "fsync", id)  # which is slow, and matters only in a power cut
    seen = set()
    for step in itertools.count():
        folder = tmp_path / str(step) / "out" / "saved"
        if first:
            first(folder, "old")
        killed = killed_at(step, lambda: second(folder, "new"))  # noqa: B023
        seen.add(load(folder) if first or (folder / "it.json").exists() else "old")
        second(folder, "last")
        assert load(folder) == "last"
        left = [path for path in folder.rglob("*") if path.is_file() and path.name != LOCK]
        assert len(left) == len(NAMES) + 1
        if not killed:
            break
    assert seen == {"old", "new"}


def test_a_reader_starts_again_after_a_switch_under_its_feet(tmp_path):
    save(tmp_path, "old")

    def overtaken(description, files):
        if description["text"] == "old":
            save(tmp_path, "new")
        return contents(description, files)

    assert read_version(tmp_path / "it.json", overtaken) == "new"


def test_savers_and_a_reader_at_once_do_no_harm(tmp_path):
    save(tmp_path, "a")
    with ThreadPoolExecutor(3) as pool:
        saves = [pool.submit(save, tmp_path, text) for text in "abc" * 10]
        while not all(one.done() for one in saves):
            assert load(tmp_path) in "abc"
    assert [one.exception() for one in saves] == [None] * 30
    assert len(list(tmp_path.glob("version-*"))) == 1


def test_saving_again_mends_damage_and_spares_an_edited_file(tmp_path):
    save_as_format_1(tmp_path, "old")
    (tmp_path / "a.txt").write_text("mine")
    save(tmp_path, "new")
    next(tmp_path.glob("version-*/z.txt")).write_text("cut")
    with pytest.raises(ValueError, match=r"z\.txt has changed"):
        load(tmp_path)
    save(tmp_path, "new")
    assert (load(tmp_path), (tmp_path / "a.txt").read_text()) == ("new", "mine")


@pytest.mark.parametrize("absolute", [False, True])
def test_no_name_leads_out_of_the_folder(tmp_path, absolute):
    save_as_format_1(tmp_path, "outside")
    (folder := tmp_path / "saved").mkdir()
    up, checksum = str(tmp_path) if absolute else "..", hash_file(tmp_path / "a.txt")
    for names in (
        {"files": up, "checksums": {"a.txt": checksum}},
        {"checksums": {f"{up}/a.txt": checksum}},
    ):
        (folder / "it.json").write_text(json.dumps({"format": 1} | names))
        with pytest.raises(ValueError, match="within the folder"):
            load(folder)
        save(folder, "new")
        assert load(tmp_path) == "outside"
