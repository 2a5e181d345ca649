import errno
import resource
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support.review import NEW_NODES, UNLABELLED, labels, of_class

from straynode import Project
from straynode.errors import InputError, StraynodeError
from straynode.project import database, fits

WRITER = """
import os, signal, sys
from pathlib import Path
from straynode.project.database import writing
for number in range(40):
    with writing(Path(sys.argv[1])) as transaction:
        step = transaction.add_step("label", "reviewer", sys.argv[2], count=1, ids=[])
        transaction.add_rows("verdicts", [(step, f"{sys.argv[2]}{number}", "x", "", False)])
    print(step, flush=True)
with writing(Path(sys.argv[1])) as transaction:
    # More than SQLite's cache holds, so that the file itself is half written.
    transaction.add_rows("verdicts", [(1, "unacknowledged", "x" * 4000, "", False)] * 1000)
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_processes_share_a_project_and_a_kill_loses_nothing_acknowledged(project, folder):
    command = [sys.executable, "-c", WRITER, folder / "project.db"]
    writers = [subprocess.Popen([*command, name], stdout=subprocess.PIPE) for name in "ab"]
    steps = [project.label({id_: "chess"}).step for id_ in UNLABELLED[:10]]
    for writer in writers:
        steps += map(int, writer.communicate()[0].split())
        assert writer.returncode == -signal.SIGKILL
    assert sorted(steps) == list(range(1, 91))
    expected = {*UNLABELLED[:10], *(f"{name}{number}" for name in "ab" for number in range(40))}
    assert Project(folder).folder.state().log.verdicts.keys() == expected


def test_threads_share_a_project(project):
    def review(id_):
        project.label({id_: "chess"})
        assert id_ not in set(project.next(3)["id"])
        return project.node(id_)["label"]

    with ThreadPoolExecutor(4) as pool:
        table = pool.submit(project.table)
        assert set(pool.map(review, UNLABELLED[:16])) == {"chess"}
    assert len(table.result()) == project.progress().nodes
    assert project.progress().labelled["reviewer"] == 16


def test_a_verdict_and_the_next_node_wait_for_no_fit(project, monkeypatch):
    started, finish, refit = threading.Event(), threading.Event(), fits.refit

    def slow(*arguments):
        started.set()
        assert finish.wait(60)
        return refit(*arguments)

    monkeypatch.setattr(fits, "refit", slow)
    project.label({UNLABELLED[0]: "chess"})
    with ThreadPoolExecutor(1) as pool:
        fitting = pool.submit(project.refit)
        assert started.wait(60)
        project.label({of_class("diving")[-1]: "diving"})
        assert "diving" in set(project.next(30)["suggested_class"])
        finish.set()
        fitting.result()
    assert project.is_stale
    project.refit()
    assert not project.is_stale


def test_a_write_that_does_not_fit_is_an_error_and_changes_nothing(project, folder):
    project.label({UNLABELLED[0]: "chess"})
    before, limits = labels(project), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((folder / "project.db").stat().st_size, limits[1]))
    try:
        with pytest.raises(StraynodeError, match="cannot be written"):
            project.label(dict.fromkeys(UNLABELLED, "a long name " * 12))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert labels(Project(folder)) == before


def test_the_database_alone_restores_a_project(project, folder, detected):
    project.add(NEW_NODES)
    project.label({NEW_NODES["id"].iloc[0]: "refunds", UNLABELLED[0]: "(other)"})
    restored = shutil.copytree(detected, folder.with_name("restored"))
    shutil.copy(folder / "project.db", restored)
    columns = ["id", "label", "origin", "predicted_class", "flagged"]
    assert Project(restored).table()[columns].equals(project.table()[columns])


def test_a_damaged_refit_is_made_again(project, folder):
    project.label({UNLABELLED[0]: "chess"})
    table = project.table()
    next(folder.glob("reviewed/*/features.safetensors")).write_bytes(b"")
    assert Project(folder).table()["p_value"].equals(table["p_value"])


def test_the_log_can_only_grow_and_other_files_are_refused(project, folder):
    project.label({UNLABELLED[0]: "chess"})
    with closing(sqlite3.connect(folder / "project.db")) as connection:
        with pytest.raises(sqlite3.IntegrityError, match="only ever added"):
            connection.execute("DELETE FROM verdicts")
        connection.rollback()
        connection.execute(f"PRAGMA user_version = {database.FORMAT + 1}")
        with pytest.raises(InputError, match="upgrade straynode"):
            project.label({UNLABELLED[1]: "chess"})
        connection.execute("PRAGMA application_id = 0")
        with pytest.raises(InputError, match="another program"):
            Project(folder)
    (folder / "project.db").write_text("not a database " * 100)
    with pytest.raises(StraynodeError, match="backup"):
        Project(folder)


def test_a_private_file_of_nodes_keeps_the_project_private(project, folder, tmp_path):
    NEW_NODES.to_csv(nodes := tmp_path / "private.csv", index=False)
    nodes.chmod(0o600)
    project.label({UNLABELLED[0]: "chess"})
    project.add(nodes)
    written = [folder / "project.db", *folder.glob("reviewed/*/*"), *folder.glob("cache/*/*/*")]
    assert len(written) > 3
    assert not any(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for path in written)


def test_a_read_only_project_is_refitted_in_memory(project, folder, monkeypatch):
    def refuse(path):
        raise PermissionError(errno.EACCES, "Permission denied", path)

    project.label(dict.fromkeys(of_class("diving")[:5], "diving"))
    monkeypatch.setattr("straynode.project.folder.FileLock", refuse)
    before = sorted(folder.rglob("*"))
    assert project.predict(["reef coral lagoon fins"])["predicted_class"].tolist() == ["diving"]
    assert not project.is_stale
    assert sorted(folder.rglob("*")) == before
