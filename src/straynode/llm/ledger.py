"""The record of spending from one working directory, and the cap on it.

A call's worst-case cost is appended to one file before it is sent, and its real cost afterwards.
A call that was never settled, because it timed out or its process was killed, may have been
billed, so it goes on counting in full. Appending under a file lock is safe on NFS.
"""

import json
import os
import threading
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from straynode.errors import StraynodeError
from straynode.fingerprint import fingerprint
from straynode.llm.prices import Tokens

FILE_NAME = "ledger.jsonl"
COLUMNS = ("calls", "input_tokens", "output_tokens", "cost_usd", "unconfirmed_usd")


class BudgetReached(StraynodeError):
    """The next call could take spending over the cap."""


class Ledger:
    def __init__(self, folder: Path, budget_usd: float, stage: str, model: str) -> None:
        self.folder = folder
        self.budget_usd = budget_usd
        self._labels = {"stage": stage, "model": model}
        self._book = _Book()
        self._threads = threading.Lock()
        self._processes = FileLock(folder / "ledger.lock")
        self._owner = ""

    @contextmanager
    def spending(self) -> Iterator[None]:
        """Show other jobs that reservations made in this block will be settled soon."""
        self._owner = uuid.uuid4().hex
        with FileLock(sign := self.folder / "running" / self._owner):
            try:
                yield
            finally:
                sign.unlink(missing_ok=True)

    def reserve(self, costs: Sequence[float]) -> tuple[str, int] | None:
        """Reserve for as many of the calls as fit: the reservation, and their number.

        None means that calls in flight hold the money for now.
        """
        with self._open() as file:
            held = self._book.held.values()
            left = self.budget_usd - self._book.spent - sum(record["usd"] for record in held)
            fitting = list(takewhile(lambda total: total <= max(left, 0), accumulate(costs)))
            if not fitting:
                running = set(filter(self._is_running, {record["owner"] for record in held}))
                left += sum(record["usd"] for record in held if record["owner"] in running)
                if costs[0] <= left:
                    return None
                raise BudgetReached(
                    f"budget_usd is {self.budget_usd:g}, ${self.budget_usd - left:.4f} is spent "
                    f"and the next call may cost ${costs[0]:.4f}: raise budget_usd to resume"
                )
            reservation = uuid.uuid4().hex[:16]
            if fitting[-1]:
                self._append(file, id=reservation, usd=fitting[-1], owner=self._owner)
                os.fsync(file.fileno())
        return reservation, len(fitting)

    def settle(self, reservation: str | None, usd: float, calls: Sequence[Tokens] = ()) -> None:
        """Replace a reservation by what its calls cost. Settling it again changes nothing."""
        with self._open() as file:
            self._append(
                file,
                id=reservation,
                usd=usd,
                calls=len(calls),
                input_tokens=sum(tokens.input for tokens in calls),
                output_tokens=sum(tokens.output for tokens in calls),
            )

    def abandon(self, reservation: str) -> None:
        """Keep the worst case on the books for a call whose fate is unknown."""
        with self._open() as file:
            if record := self._book.held.get(reservation):
                self._append(file, id=reservation, usd=record["usd"], owner=None)

    def _is_running(self, owner: str | None) -> bool:
        if owner is None or not (sign := self.folder / "running" / owner).exists():
            return False
        if owner == self._owner:
            return True
        try:
            with FileLock(sign, blocking=False):
                return False
        except Timeout:
            return True

    @contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        # Opening the file after taking the lock is what makes NFS show the others' lines.
        with (
            self._threads,
            self._processes.acquire(poll_interval=0.002),
            (self.folder / FILE_NAME).open("a+b") as file,
        ):
            self._book.catch_up(file)
            if file.tell() > self._book.offset:  # a line cut short by a crash or a full disk
                file.truncate(self._book.offset)
            yield file

    def _append(self, file: BinaryIO, **fields: Any) -> None:
        record = self._labels | fields
        file.write(json.dumps(record | {"checksum": fingerprint(record)}).encode() + b"\n")
        file.flush()


def summarise_ledger(folder: Path) -> list[dict[str, Any]]:
    """One row a stage and model. `unconfirmed_usd` is the worst case of unsettled calls."""
    book = _Book()
    if (path := folder / FILE_NAME).exists():
        with path.open("rb") as file:
            book.catch_up(file)
    for record in book.held.values():
        book.totals[record["stage"], record["model"]].update({"unconfirmed_usd": record["usd"]})
    return [
        {"stage": stage, "model": model} | {name: round(total[name], 8) for name in COLUMNS}
        for (stage, model), total in sorted(book.totals.items())
    ]


class _Book:
    """What the ledger's lines add up to."""

    def __init__(self) -> None:
        self.offset = 0
        self.spent = 0.0
        self.held: dict[str, dict[str, Any]] = {}
        self.settled: set[str] = set()
        self.totals: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)

    def catch_up(self, file: BinaryIO) -> None:
        file.seek(self.offset)
        for line in file:
            if not line.endswith(b"\n"):
                return
            try:
                record = dict(json.loads(line))
                intact = record.pop("checksum") == fingerprint(record)
            except (ValueError, TypeError, KeyError):
                intact = False
            if not intact:
                raise StraynodeError(
                    f"{file.name} is damaged at byte {self.offset}, so the spending is unknown: "
                    "delete that line, or move the file away to count from zero"
                )
            self._add(record)
            self.offset += len(line)

    def _add(self, record: dict[str, Any]) -> None:
        if "owner" in record:
            self.held[record["id"]] = record
        elif record["id"] not in self.settled:
            if record["id"]:
                self.settled.add(record["id"])
                self.held.pop(record["id"], None)
            self.spent += record["usd"]
            amounts = {name: record[name] for name in COLUMNS[:3]} | {"cost_usd": record["usd"]}
            self.totals[record["stage"], record["model"]].update(amounts)
