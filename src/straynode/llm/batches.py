"""Asks through a batch API, in a way that survives being killed at any moment.

A batch is noted in the cache before it is created, and its id before it is polled. Any run that
needs one of its requests collects it, and sends only what is still missing afterwards.
An account's queue has a limit that the API does not tell, so a batch that is over it is halved.
"""

import math
import time
import uuid
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock

from straynode.errors import StraynodeError
from straynode.files import read_json, write_json
from straynode.fingerprint import fingerprint
from straynode.llm.assignment import Assignment, Completion
from straynode.llm.failures import Failure, NotFound, ServerError
from straynode.llm.hosted import HostedProvider, Json
from straynode.llm.prices import Tokens
from straynode.llm.thinking import Level
from straynode.llm.transport import Transport

FORMAT = 1
# Within both services' limits: 50,000 requests and 200 MB, 100,000 and 256 MB.
MOST_REQUESTS, MOST_BYTES = 50_000, 100_000_000
GROWTH = 1.25
FIRST_POLL, LONGEST_POLL = 0.1, 60.0
CLOCK_SKEW_SECONDS = 600


class BatchFailed(Exception):
    """The service turned down a batch as a whole, and billed nothing."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class BatchProvider(HostedProvider):
    @abstractmethod
    def submit(self, bodies: dict[str, Json], tag: str) -> str:
        """Create a batch of calls by custom id, and return its id."""

    @abstractmethod
    def find(self, tag: str, size: int, since: float) -> str | None:
        """The id of a batch whose creation was never confirmed, if it exists."""

    @abstractmethod
    def has_ended(self, batch: str) -> bool:
        """Whether the batch will do no more."""

    @abstractmethod
    def results(self, batch: str) -> Iterator[tuple[str, Json | Failure]]:
        """By custom id, a response or an error. Items that never ran are left out."""

    @abstractmethod
    def was_cancelled(self, batch: str) -> bool:
        """Whether someone has stopped the batch."""

    def answer(self, work: Assignment) -> None:
        batches = _Batches(self, work)
        with work.ledger.spending():
            batches.collect_earlier()  # also without `batch`: they are paid for
            if self.spec.batch:
                return batches.ask()
        return super().answer(work)


class _Batches:
    def __init__(self, provider: BatchProvider, work: Assignment) -> None:
        self.provider = provider
        self.work = work
        self.transport = Transport(provider.spec, provider.sdk, work.ledger)
        self.folder = work.cache.folder / "batches" / fingerprint(provider.spec.identity())
        self.out_of_reach: set[Path] = set()
        self.most_requests = MOST_REQUESTS
        self.turned_down: Failure | None = None

    def ask(self) -> None:
        fruitless = 0
        while keys := self._open_keys():
            before, size, self.turned_down = self._progress(), self.most_requests, None
            with ExitStack() as locks:
                with FileLock(self.folder / "submit.lock"):
                    note = None if self._earlier() else self._note(locks)
                if note and self._submit(note):
                    self._collect(note)
            self.collect_earlier()
            self.work.check_failures()
            stuck = self._progress() == before and self.most_requests >= size
            fruitless = fruitless + 1 if stuck else 0
            if fruitless >= self.provider.spec.attempts:
                raise StraynodeError(
                    f"{fruitless} batches in a row answered none of {len(keys)} requests. "
                    "Run again to resume from the cache"
                )
            if self.turned_down and not self._wait_for_room() and size == 1:
                raise StraynodeError(
                    "the service has no room for a batch of one request "
                    f"({self.transport.quote(self.turned_down.message)}): "
                    "run again later, or turn `batch` off"
                )

    def collect_earlier(self) -> None:
        for path in self._earlier():
            with FileLock(path.with_suffix(".lock")):  # waits for a run that is polling it
                try:
                    if path.exists():
                        self._collect(path)
                except NotFound:  # another account's batch, or one too old to fetch
                    self.out_of_reach.add(path)

    def _progress(self) -> tuple[int, Level]:
        tries = len(self.work.done) + sum(map(len, self.work.problems.values()))
        return tries, self.provider.thinking.level

    def _wait_for_room(self) -> bool:
        """Wait for a batch of another job to end, as it shares the queue. False if none runs."""

        def runs(path: Path) -> bool:
            with suppress(FileNotFoundError, NotFound):
                batch = _read_note(path)["id"]
                return batch and not self.transport.retry(lambda: self.provider.has_ended(batch))
            return False

        if others := list(filter(runs, self.folder.glob("*.json"))):
            wait_until(lambda: not all(map(runs, others)))
        return bool(others)

    def _open_keys(self) -> list[str]:
        return list(filter(self.work.is_open, self.work.requests))

    def _earlier(self) -> list[Path]:
        """The notes of batches that hold a request of this assignment."""
        paths = []
        for path in sorted(set(self.folder.glob("*.json")) - self.out_of_reach):
            with suppress(FileNotFoundError):
                if self.work.requests.keys() & _read_note(path)["keys"]:
                    paths.append(path)
        return paths

    def _note(self, locks: ExitStack) -> Path | None:
        """Reserve money for as many open requests as fit, and claim them."""
        keys, worst_cases, size = self._open_keys()[: self.most_requests], [], 0
        level = self.provider.thinking.level
        for key in keys:
            worst_cases.append(self.provider.prepare(self.work, key, level)[1])
            if (size := size + worst_cases[-1].input) > MOST_BYTES:
                break
        if not keys:
            return None
        reservation, count = self.transport.reserve(worst_cases)
        path = self.folder / f"{uuid.uuid4().hex[:16]}.json"
        locks.enter_context(FileLock(path.with_suffix(".lock")))
        note = {"format": FORMAT, "id": None, "reservation": reservation, "time": time.time()}
        write_json(path, note | {"keys": keys[:count], "level": asdict(level)})
        return path

    def _submit(self, path: Path) -> bool:
        """False if the batch was too large to be taken."""
        note, tag = _read_note(path), path.stem
        bodies = {
            f"{tag}-{key}": self.provider.prepare(self.work, key, self._level(note))[0]
            for key in note["keys"]
        }
        in_doubt = False

        def create() -> str:
            nonlocal in_doubt
            if in_doubt and (batch := self._find(path, note)):
                return batch
            try:
                return self.provider.submit(bodies, tag)
            except BaseException as error:
                in_doubt = not self.transport.is_unbilled(error)
                raise

        try:
            batch = self.transport.retry(create)
        except StraynodeError as error:
            if in_doubt:
                raise
            self._discard(path, note)
            if not (isinstance(error, ServerError) and error.failure.is_about_size):
                raise
            self._halve(note, error.failure)
            return False
        write_json(path, note | {"id": batch})
        return True

    def _halve(self, note: Json, failure: Failure) -> None:
        self.most_requests, self.turned_down = (len(note["keys"]) + 1) // 2, failure

    def _level(self, note: Json) -> Level:
        return Level(**note["level"]) if "level" in note else self.provider.thinking.level

    def _find(self, path: Path, note: Json) -> str | None:
        return self.provider.find(path.stem, len(note["keys"]), note["time"] - CLOCK_SKEW_SECONDS)

    def _collect(self, path: Path) -> None:
        note, retry = _read_note(path), self.transport.retry
        if not (batch := note["id"] or retry(lambda: self._find(path, note))):
            return self._discard(path, note)
        self.work.progress.set_postfix_str(f"waiting for {batch}")
        try:
            wait_until(lambda: retry(lambda: self.provider.has_ended(batch)))
            results = retry(lambda: dict(self.provider.results(batch)))
            cancelled = retry(lambda: self.provider.was_cancelled(batch))
        except BatchFailed as error:
            self._discard(path, note)
            if error.failure.is_about_size:
                return self._halve(note, error.failure)
            reason = self.transport.quote(error.failure.message)
            raise StraynodeError(f"batch {batch} failed: {reason}") from None
        # The queue may have been short of room only for a while.
        self.most_requests = min(math.ceil(GROWTH * self.most_requests), MOST_REQUESTS)
        errors = self._hand_in(path, note, results)
        # Replies for another step stay with the service: only that step has their schemas.
        if left := [key for key in note["keys"] if key not in self.work.requests]:
            write_json(path, note | {"id": batch, "keys": left, "reservation": None})
        else:
            path.unlink()
        # Only now, or an error that stops the step would stop every later run too.
        for key, item_error in errors.items():
            self.provider.take_error(self.work, self.transport, key, self._level(note), item_error)
        if cancelled and self._open_keys():
            raise StraynodeError(f"batch {batch} was cancelled: run again to send the rest of it")
        return None

    def _hand_in(
        self, path: Path, note: Json, results: dict[str, Json | Failure]
    ) -> dict[str, ServerError]:
        """Book the replies and cache them. Returns the other items' lasting errors, by key."""
        completions = {
            name: self._read(result) for name, result in results.items() if isinstance(result, dict)
        }
        self._settle(note, [completion.tokens for completion in completions.values()])
        seconds, errors = (time.time() - note["time"]) / len(note["keys"]), {}
        for key in filter(self.work.requests.__contains__, note["keys"]):
            result = results.get(name := f"{path.stem}-{key}")
            if name in completions:
                level = self._level(note)
                self.provider.take_reply(self.work, key, level, completions[name], seconds)
            elif isinstance(result, Failure) and (error := self.transport.error_for(result)):
                errors[key] = error
        return {key: error for key, error in errors.items() if self.work.is_open(key)}

    def _read(self, response: Json) -> Completion:
        completion = self.provider.read(response)
        return replace(completion, tokens=replace(completion.tokens, batch=True))

    def _settle(self, note: Json, billed: list[Tokens]) -> None:
        if note["reservation"]:
            self.transport.settle(note["reservation"], billed)

    def _discard(self, path: Path, note: Json) -> None:
        """Forget a batch that never ran."""
        self._settle(note, [])
        path.unlink()


def wait_until(condition: Callable[[], bool]) -> None:
    seconds = FIRST_POLL
    while not condition():
        time.sleep(seconds := min(seconds * 1.5, LONGEST_POLL))


def _read_note(path: Path) -> Json:
    with suppress(ValueError, TypeError, KeyError):
        if (note := read_json(path))["format"] == FORMAT:
            return note
    raise StraynodeError(f"{path} is damaged: delete it to send that batch's requests again")
