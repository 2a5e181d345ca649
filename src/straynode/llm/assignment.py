"""What a provider is given to do, and where it hands in what the model said."""

import threading
from dataclasses import dataclass, field
from typing import Any

from straynode.errors import StraynodeError
from straynode.llm.cache import Entry, ReplyCache
from straynode.llm.ledger import Ledger
from straynode.llm.prices import Tokens
from straynode.llm.request import ODDS, Request
from straynode.llm.schemas import parse_reply

CUT_OFF = "the reply was cut off at the token limit"
REFUSED = "the model refused"
REJECTED = "the server rejected the request"
MOST_DOUBLINGS = 2


@dataclass(frozen=True)
class Completion:
    """What came back from one call. `problem` says why it is no whole answer, if it is not."""

    text: str
    tokens: Tokens
    problem: str | None = None
    thought: bool = False
    odds: list[float] | None = None  # a local model's, for a closed question


@dataclass
class Assignment:
    """Requests by cache key. Each ends up in `done`, with a reply or with its last problem."""

    model: str
    requests: dict[str, Request]
    cache: ReplyCache
    ledger: Ledger
    attempts: int
    failures_allowed: int
    progress: Any
    done: dict[str, Entry] = field(default_factory=dict)
    problems: dict[str, list[str]] = field(default_factory=dict)
    _failures: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def is_open(self, key: str) -> bool:
        """Whether a request still needs asking. Another run may have answered it meanwhile."""
        if key not in self.done and (entry := self.cache.get(key)) and entry.reply is not None:
            self._finish(key, entry)
        return key not in self.done

    def token_limit(self, key: str, allowance: int = 0) -> int:
        """The limit on a request's output, which doubles after a reply is cut off."""
        doublings = min(self.problems.get(key, []).count(CUT_OFF), MOST_DOUBLINGS)
        return (self.requests[key].max_tokens + allowance) << doublings

    def hand_in(self, key: str, completion: Completion, seconds: float) -> None:
        """Cache a usable reply. After any other the request stays open while it has tries left."""
        if not self.is_open(key):  # the first reply stands, since results may rest on it
            return None
        if completion.problem:
            return self.reject(key, completion.problem)
        try:
            reply = parse_reply(completion.text, self.requests[key].schema)
        except ValueError as error:
            return self.reject(key, str(error))
        if completion.odds:
            reply[ODDS] = completion.odds
        entry = Entry(reply, completion.tokens, round(seconds, 4))
        self.cache.put(key, entry)
        return self._finish(key, entry)

    def reject(self, key: str, problem: str, *, final: bool = False) -> None:
        problems = self.problems.setdefault(key, [])
        problems.append(problem)
        if final or len(problems) >= self.attempts:
            self._finish(key, Entry(None, Tokens(), problem=problem))

    def check_failures(self) -> None:
        if self._failures > self.failures_allowed:
            with self._lock:
                problems = [entry.problem for entry in self.done.values() if entry.problem]
            raise StraynodeError(
                f"{self.model} left more requests unanswered than max_failed_share allows "
                f"({len(problems)} of {len(self.done)} tried): {max(problems, key=problems.count)}"
            )

    def _finish(self, key: str, entry: Entry) -> None:
        with self._lock:
            self.done[key] = entry
            self._failures += entry.reply is None
            self.progress.update()
