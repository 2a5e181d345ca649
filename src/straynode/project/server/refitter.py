"""Keeps a project's flags and groups up to date, while reviewers carry on."""

import logging
from collections.abc import Callable
from threading import Event, Lock, Thread
from time import monotonic

from straynode.errors import StraynodeError
from straynode.project.audit import SMALLEST_DRAW
from straynode.project.project import Project

LOOK_SECONDS = 2.0
RETRY_SECONDS = 30.0


class Refitter:
    """`failure` says why the last fit in the background failed, if it did."""

    def __init__(self, project: Project) -> None:
        self._project, self._lock, self._stopped = project, Lock(), Event()
        self._knows_until = float("-inf")
        self._thread = Thread(target=self._work, name="refit", daemon=True)
        self.failure: str | None = None
        self.is_auditing = False

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """A fit that is under way is not waited for."""
        self._stopped.set()

    def catch_up(self, moment: float) -> None:
        """Learn the verdicts from before `moment`. Callers that wait together share one fit."""
        if self._knows_until >= moment:
            return
        with self._lock:
            if self._knows_until < moment:
                began = monotonic()
                self._project.refit()
                self._knows_until = began

    def _work(self) -> None:
        self._attempt(self._load_encoder)
        rest = LOOK_SECONDS
        while not self._stopped.wait(rest):
            began = monotonic()
            self._attempt(self._update)
            # It rests as long as it worked, to leave a laptop some breath.
            rest = max(RETRY_SECONDS if self.failure else LOOK_SECONDS, monotonic() - began)

    def _load_encoder(self) -> None:
        with self._lock:
            if self._project.folder.state().nodes.base.reading.encoder:
                self._project.predict(["A first text."], fresh=False)

    def _update(self) -> None:
        self.catch_up(monotonic())
        if self.is_auditing:  # a draw waits for a fit, so the stock is filled ahead of need
            self.is_auditing = False
            self._project.next(SMALLEST_DRAW, audit=True)

    def _attempt(self, work: Callable[[], None]) -> None:
        try:
            work()
            self.failure = None
        except Exception as error:
            if self.failure != str(error) and not self._stopped.is_set():
                is_a_bug = not isinstance(error, StraynodeError | OSError)
                logging.getLogger(__name__).error("straynode: %s", error, exc_info=is_a_bug)
            self.failure = str(error)
