"""project.db: the one file that holds people's work. Its log is only ever added to.

It keeps SQLite's rollback journal. With a write-ahead log, acknowledged verdicts could lie in a
second file that a backup misses, and the folder could not be on a network drive.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from straynode.errors import InputError, StraynodeError

FILE_NAME = "project.db"
# Beside it, the detector that has learnt from it.
REFITTED = "reviewed"
FORMAT = 1
APPLICATION_ID = int.from_bytes(b"stry")
WAIT_SECONDS = 60
VECTOR = "<f4"
TABLES = {
    "steps": "number INTEGER PRIMARY KEY, time TEXT NOT NULL, kind TEXT NOT NULL, "
    "origin TEXT NOT NULL, author TEXT, detail TEXT NOT NULL",
    "verdicts": "step INTEGER NOT NULL, id TEXT NOT NULL, label TEXT, text_digest TEXT NOT NULL, "
    "confirms_file INTEGER NOT NULL",
    "nodes": "step INTEGER NOT NULL, id TEXT NOT NULL, text TEXT NOT NULL, year REAL, vector BLOB",
    "edges": "step INTEGER NOT NULL, source TEXT NOT NULL, target TEXT NOT NULL",
}


class Transaction:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows(self, table: str) -> list[tuple[Any, ...]]:
        """Oldest first."""
        return self._connection.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall()

    def last_step(self) -> tuple[Any, ...] | None:
        query = "SELECT number, time FROM steps ORDER BY number DESC LIMIT 1"
        return self._connection.execute(query).fetchone()

    def add_step(self, kind: str, origin: str, author: str | None, **detail: Any) -> int:
        time = datetime.now(UTC).isoformat(timespec="microseconds")
        values = (time, kind, origin, author, json.dumps(detail))
        query = "INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?)"
        return self._connection.execute(query, values).lastrowid or 0

    def add_rows(self, table: str, rows: Iterable[tuple[Any, ...]]) -> None:
        places = ", ".join("?" * len(TABLES[table].split(",")))
        self._connection.executemany(f"INSERT INTO {table} VALUES ({places})", rows)

    def erase_nodes(self, keys: Iterable[tuple[int, str]]) -> None:
        """By step and id. Their texts are overwritten in the file too."""
        self._connection.execute("PRAGMA secure_delete = ON")
        self._connection.execute("DROP TRIGGER no_DELETE_nodes")
        unwanted = set(keys)
        rows = self._connection.execute("SELECT rowid, step, id FROM nodes").fetchall()
        places = [row[:1] for row in rows if row[1:] in unwanted]
        self._connection.executemany("DELETE FROM nodes WHERE rowid = ?", places)
        _forbid(self._connection, "DELETE", "nodes")


@contextmanager
def reading(path: Path) -> Iterator[Transaction]:
    """One consistent view. A project in which nothing has been done needs no file."""
    with _explained(path, "read"), closing(_connect(path if path.exists() else None)) as connection:
        connection.execute("BEGIN")
        if _is_blank(connection, path):
            for table, columns in TABLES.items():
                connection.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
        yield Transaction(connection)


@contextmanager
def writing(path: Path) -> Iterator[Transaction]:
    """Other writers wait. When the block has ended, all of it is on disk, or none."""
    with _explained(path, "written"), closing(_connect(path)) as connection:
        # FULL would not flush the journal's deletion, which is what commits.
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("BEGIN IMMEDIATE")
        if _is_blank(connection, path):
            _create(connection)
        yield Transaction(connection)
        connection.execute("COMMIT")


def _connect(path: Path | None) -> sqlite3.Connection:
    target = ":memory:" if path is None else path.absolute()
    connection = sqlite3.connect(target, timeout=WAIT_SECONDS, isolation_level=None)
    connection.execute("PRAGMA trusted_schema = OFF")
    return connection


def _is_blank(connection: sqlite3.Connection, path: Path) -> bool:
    """Whether the file has no table yet. Any other file must be a project of this format."""
    if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        return True
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path} is another program's database: move it away")
    if (version := connection.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
        raise InputError(
            f"{path} is in format {version}, and this straynode reads format {FORMAT}: "
            "upgrade straynode"
        )
    return False


def _create(connection: sqlite3.Connection) -> None:
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {FORMAT}")
    for table, columns in TABLES.items():
        connection.execute(f"CREATE TABLE {table} ({columns})")
        for change in ("UPDATE", "DELETE"):
            _forbid(connection, change, table)


def _forbid(connection: sqlite3.Connection, change: str, table: str) -> None:
    connection.execute(
        f"CREATE TRIGGER no_{change}_{table} BEFORE {change} ON {table} "
        "BEGIN SELECT RAISE(ABORT, 'rows are only ever added'); END"
    )


@contextmanager
def _explained(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise StraynodeError(f"{path} cannot be {verb} ({error}), and is unchanged") from error
    except sqlite3.DatabaseError as error:
        raise StraynodeError(f"{path} is damaged ({error}): restore it from a backup") from error
