"""Sends calls to a server: bounded retries, a shared limit on concurrency, and the dollar cap."""

import json
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar

import httpx2
from filelock import BaseFileLock, FileLock, Timeout

from straynode.errors import StraynodeError
from straynode.fingerprint import fingerprint
from straynode.llm.assignment import REJECTED
from straynode.llm.failures import Failure, NotFound, Rejected, ServerError
from straynode.llm.ledger import Ledger
from straynode.llm.prices import Tokens
from straynode.llm.spec import LLMSpec

T = TypeVar("T")

FIRST_WAIT, LONGEST_WAIT, LONGEST_ASKED_WAIT = 0.25, 30.0, 900.0
POLL_SECONDS = 0.02
PLAIN_HEADERS = (
    *("host", "accept", "connection", "content-", "transfer-encoding", "user-agent"),
    *("anthropic-version", "x-stainless-"),
)
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)


class _Stopped(Exception):
    """Another thread has failed."""


def connect(client_class: Callable[..., T], spec: LLMSpec) -> T:
    """An SDK client that retries nothing and sends only `spec`'s key, only to `spec`'s address."""
    key = spec.api_key()

    def drop_ambient_headers(request: httpx2.Request) -> None:
        """The SDKs add keys and account ids from the environment, with no option against it."""
        for name in [name for name in request.headers if not name.startswith(PLAIN_HEADERS)]:
            del request.headers[name]
        if key:
            request.headers["authorization"] = f"Bearer {key}"

    return client_class(
        api_key=key or "none",
        base_url=spec.address,
        max_retries=0,
        timeout=httpx2.Timeout(spec.timeout, connect=min(spec.timeout, 10)),
        http_client=httpx2.Client(
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=spec.concurrency),
            follow_redirects=False,
            event_hooks={"request": [] if spec.official else [drop_ambient_headers]},
        ),
    )


class Transport:
    """`sdk` is the openai or the anthropic package, whose errors are alike."""

    def __init__(self, spec: LLMSpec, sdk: Any, ledger: Ledger) -> None:
        self.spec = spec
        self._sdk = sdk
        self._ledger = ledger
        self._stop = threading.Event()
        self._seeking_slot = threading.Lock()
        self._seeking_money = threading.Lock()
        folder = ledger.folder / "slots" / fingerprint(spec.address)
        self._slots = [
            FileLock(folder / str(slot), thread_local=False) for slot in range(spec.concurrency)
        ]

    def each(self, work: Callable[[T], None], items: Sequence[T]) -> None:
        """Run `work` in threads. After an error calls in flight finish, and no other starts."""

        def run(item: T) -> None:
            try:
                with suppress(_Stopped):
                    self._pause(0)
                    work(item)
            except BaseException:
                self._stop.set()
                raise

        with ThreadPoolExecutor(self.spec.concurrency) as pool:
            try:
                futures = [pool.submit(run, item) for item in items]
                wait(futures, return_when=FIRST_EXCEPTION)
            except BaseException:
                self._stop.set()
                raise
        for future in futures:
            future.result()

    def reserve(self, calls: Sequence[Tokens]) -> tuple[str, int]:
        """Wait until the cap has room for at least the first of these worst cases."""
        costs = [self.spec.cost(tokens) or 0.0 for tokens in calls]
        with self._seeking_money:
            self._pause(0)
            while not (granted := self._ledger.reserve(costs)):
                self._pause(5 * POLL_SECONDS)
        return granted

    def settle(self, reservation: str, calls: Sequence[Tokens] = ()) -> None:
        self._ledger.settle(reservation, sum(self.spec.cost(call) or 0.0 for call in calls), calls)

    def pay_for(self, send: Callable[[], tuple[T, Tokens]], worst_case: Tokens) -> T:
        """Make a call that is billed. `send` stores its result, and returns it with its tokens."""

        def attempt() -> T:
            reservation, _ = self.reserve([worst_case])
            try:
                result, tokens = send()
            except BaseException as error:
                if self.is_unbilled(error):
                    self.settle(reservation)
                else:
                    self._ledger.abandon(reservation)
                raise
            # A server that reports no usage is taken to have billed the most that it could.
            self.settle(reservation, [tokens if tokens.input else worst_case])
            return result

        with self._slot():
            return self.retry(attempt)

    def is_unbilled(self, error: BaseException) -> bool:
        if isinstance(error, self._sdk.APIStatusError):
            return error.status_code not in (408, 502, 504, 524)  # a gateway gave up waiting
        return isinstance(error.__cause__, NEVER_SENT)

    def retry(self, call: Callable[[], T]) -> T:
        for attempt in range(self.spec.attempts):
            seconds = min(FIRST_WAIT * 2**attempt, LONGEST_WAIT) * random.uniform(0.75, 1)
            try:
                return call()
            except self._sdk.APIStatusError as error:
                problem = self._triage(error.response)
                seconds = _asked_wait(error.response.headers) or seconds
            except (self._sdk.APIConnectionError, httpx2.TransportError) as error:
                problem = f"no answer ({type(error.__cause__ or error).__name__})"
            except (json.JSONDecodeError, UnicodeDecodeError):
                problem = "its answer is not JSON"
            if seconds > LONGEST_ASKED_WAIT:
                problem += f", and it asks to wait {seconds / 60:.0f} minutes"
                break
            if attempt + 1 < self.spec.attempts:
                self._pause(seconds)
        raise StraynodeError(
            f"{self.spec.address} is unavailable: {problem}. Run again to resume from the cache"
        )

    def quote(self, message: object) -> str:
        """A server's words on one line, without the key, which some servers repeat."""
        text, key = str(message), self.spec.api_key()
        return " ".join((text.replace(key, "[key]") if key else text).split())[:300]

    def error_for(self, failure: Failure) -> ServerError | None:
        """The error that a failure amounts to, or None if it is worth another try."""
        if failure.status == 401:  # the message may quote a part of the key
            return ServerError(f"{self.spec.address} refused the API key (HTTP 401)", failure)
        if failure.is_billing:
            problem = f"the quota at {self.spec.address} is exhausted ({self._told(failure)})"
            return ServerError(problem, failure)
        if failure.is_about_request:
            return Rejected(f"{REJECTED} ({self._told(failure)})", failure)
        return None if failure.is_passing else self.cannot_serve(failure)

    def cannot_serve(self, failure: Failure) -> ServerError:
        problem = f"{self.spec.address} cannot serve {self.spec.model} ({self._told(failure)})"
        return (NotFound if failure.status == 404 else ServerError)(problem, failure)

    def _told(self, failure: Failure) -> str:
        return f"HTTP {failure.status}: {self.quote(failure.message)}"

    def _triage(self, response: httpx2.Response) -> str:
        """Describe an error that is worth another try, and raise on any other."""
        failure = Failure.read(response.status_code, response.text)
        if error := self.error_for(failure):
            raise error from None
        if response.headers.get("x-should-retry") == "false":
            raise self.cannot_serve(failure) from None
        return self._told(failure)

    @contextmanager
    def _slot(self) -> Iterator[None]:
        """Hold one of the lock files that all jobs share. A killed job's are freed with it."""
        with self._seeking_slot:
            while not (slot := next(filter(_take, self._slots), None)):
                self._pause(POLL_SECONDS)
        try:
            yield
        finally:
            slot.release()

    def _pause(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise _Stopped


def _take(lock: BaseFileLock) -> bool:
    if lock.is_locked:
        return False
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return False
    return True


def _asked_wait(headers: httpx2.Headers) -> float | None:
    with suppress(KeyError, ValueError):
        return max(float(headers["retry-after-ms"]) / 1000, 0.001)
    with suppress(KeyError, ValueError):
        return max(float(headers["retry-after"]), 0.001)
    with suppress(KeyError, ValueError):
        return max(parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time(), 0.001)
    return None
