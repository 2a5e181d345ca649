"""Hands out nodes, so that no two reviewers hold the same one."""

from threading import Lock
from time import monotonic
from typing import Any

from straynode.project.overview import records
from straynode.project.project import Project

# An open page renews its hold. Browsers let a hidden one do so about once a minute.
HOLD_SECONDS = 180


class Desk:
    """A reviewer, which is one open page, holds one node at a time."""

    def __init__(self, project: Project) -> None:
        self._project, self._lock = project, Lock()
        self._holds: dict[str, tuple[str, float]] = {}

    def hand_out(self, reviewer: str, **kind: Any) -> dict[str, Any] | None:
        """A row of `Project.next`. That may wait for a fit, so it is called without the lock."""
        while True:
            with self._lock:
                taken = self._taken(reviewer)
            before = self._project.folder.state()
            if not (rows := records(self._project.next(1, taken=taken, **kind))):
                self.release(reviewer)
                return None
            if not self.hold(reviewer, id_ := rows[0]["id"]):
                continue
            # Meanwhile, another reviewer may have been handed it, answered it and moved on.
            now = self._project.folder.state()
            node = now.nodes.index.get(id_)
            if node is not None and now.seen.get(node) == before.seen.get(node):
                return rows[0]

    def hold(self, reviewer: str, id_: str) -> bool:
        """Whether the node was free."""
        with self._lock:
            if is_free := id_ not in self._taken(reviewer):
                self._holds[reviewer] = id_, monotonic() + HOLD_SECONDS
            return is_free

    def renew(self, reviewer: str, id_: str) -> None:
        """A late renewal must not replace the hold on the reviewer's next node."""
        with self._lock:
            held = self._holds.get(reviewer, (id_,))[0]
            if held == id_ and id_ not in self._taken(reviewer):
                self._holds[reviewer] = id_, monotonic() + HOLD_SECONDS

    def release(self, reviewer: str) -> None:
        with self._lock:
            self._holds.pop(reviewer, None)

    def _taken(self, reviewer: str) -> set[str]:
        now = monotonic()
        self._holds = {who: hold for who, hold in self._holds.items() if hold[1] > now}
        return {id_ for who, (id_, _) in self._holds.items() if who != reviewer}
