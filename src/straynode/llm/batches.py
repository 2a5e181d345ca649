"""Asks through a batch API, in a way that survives being killed at any moment.

A batch is noted in the cache before it is created, and its id before it is polled. Any run that
needs one of its requests collects it, and sends only what is still missing afterwards.
"""

import time
import uuid
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock

from straynode.errors import StraynodeError
from straynode.files import read_json, write_json
from straynode.fingerprint import fingerprint
from straynode.llm.assignment import REJECTED, Assignment, Completion
from straynode.llm.hosted import HostedProvider, Json
from straynode.llm.prices import Tokens
from straynode.llm.transport import NotFound, Transport

FORMAT = 1
# Within both services' limits: 50,000 requests and 200 MB, 100,000 and 256 MB.
MOST_REQUESTS, MOST_BYTES = 50_000, 100_000_000
FIRST_POLL, LONGEST_POLL = 0.1, 60.0
CLOCK_SKEW_SECONDS = 600


class BatchFailed(Exception):
    """The service turned down a batch as a whole, and billed nothing."""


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
    def results(self, batch: str) -> Iterator[tuple[str, Json | str]]:
        """By custom id, a response or the reason why the request was invalid.

        Items that expired or met a passing error are left out.
        """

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

    def ask(self) -> None:
        fruitless = 0
        while keys := self._open_keys():
            before = self._progress()
            with ExitStack() as locks:
                with FileLock(self.folder / "submit.lock"):
                    note = None if self._earlier() else self._note(locks)
                if note:
                    self._submit(note)
                    self._collect(note)
            self.collect_earlier()
            self.work.check_failures()
            fruitless = fruitless + 1 if self._progress() == before else 0
            if fruitless >= self.provider.spec.attempts:
                raise StraynodeError(
                    f"{fruitless} batches in a row answered none of {len(keys)} requests. "
                    "Run again to resume from the cache"
                )

    def collect_earlier(self) -> None:
        for path in self._earlier():
            with FileLock(path.with_suffix(".lock")):  # waits for a run that is polling it
                try:
                    if path.exists():
                        self._collect(path)
                except NotFound:  # another account's batch, or one too old to fetch
                    self.out_of_reach.add(path)

    def _progress(self) -> int:
        return len(self.work.done) + sum(map(len, self.work.problems.values()))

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
        keys, worst_cases, size = self._open_keys()[:MOST_REQUESTS], [], 0
        for key in keys:
            worst_cases.append(self.provider.prepare(self.work, key)[1])
            if (size := size + worst_cases[-1].input) > MOST_BYTES:
                break
        if not keys:
            return None
        reservation, count = self.transport.reserve(worst_cases)
        path = self.folder / f"{uuid.uuid4().hex[:16]}.json"
        locks.enter_context(FileLock(path.with_suffix(".lock")))
        note = {"format": FORMAT, "id": None, "reservation": reservation, "time": time.time()}
        write_json(path, note | {"keys": keys[:count]})
        return path

    def _submit(self, path: Path) -> None:
        note, tag = _read_note(path), path.stem
        bodies = {f"{tag}-{key}": self.provider.prepare(self.work, key)[0] for key in note["keys"]}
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
        except StraynodeError:
            if not in_doubt:
                self._discard(path, note)
            raise
        write_json(path, note | {"id": batch})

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
        except BatchFailed as error:
            self._discard(path, note)
            raise StraynodeError(f"batch {batch} failed: {self.transport.quote(error)}") from None
        completions = {
            name: self._read(result) for name, result in results.items() if isinstance(result, dict)
        }
        self._settle(note, [completion.tokens for completion in completions.values()])
        share_of_time = (time.time() - note["time"]) / len(note["keys"])
        for key in filter(self.work.requests.__contains__, note["keys"]):
            if (name := f"{path.stem}-{key}") in completions:
                self.work.hand_in(key, completions[name], share_of_time)
            elif name in results and self.work.is_open(key):
                problem = f"{REJECTED} ({self.transport.quote(results[name])})"
                self.work.reject(key, problem, final=True)
        # Replies for another step stay with the service: only that step has their schemas.
        if left := [key for key in note["keys"] if key not in self.work.requests]:
            return write_json(path, note | {"id": batch, "keys": left, "reservation": None})
        return path.unlink()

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
