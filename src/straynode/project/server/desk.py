"""Hands out nodes, so that no two reviewers hold the same one."""

from threading import Lock
from time import monotonic
from typing import Any

from straynode.project.overview import records
from straynode.project.project import Project

# An open page renews its hold. Browsers let a hidden one do so about once a minute.
HOLD_SECONDS = 180


class Desk:
    """A reviewer, which is one open page, holds the node that it shows and one fetched `ahead`."""

    def __init__(self, project: Project) -> None:
        self._project, self._lock = project, Lock()
        self._holds: dict[tuple[str, bool], tuple[str, float]] = {}

    def hand_out(self, reviewer: str, ahead: bool = False, **kind: Any) -> dict[str, Any] | None:
        """A row of `Project.next`. That may wait for a fit, so it is called without the lock."""
        while True:
            with self._lock:
                taken = self._taken(reviewer, ahead)
            before = self._project.folder.state()
            if not (rows := records(self._project.next(1, taken=taken, **kind))):
                return None
            if not self.hold(reviewer, id_ := rows[0]["id"], ahead):
                continue
            # Meanwhile, another reviewer may have been handed it, answered it and moved on.
            now = self._project.folder.state()
            node = now.nodes.index.get(id_)
            if node is not None and now.seen.get(node) == before.seen.get(node):
                return rows[0]

    def hold(self, reviewer: str, id_: str, ahead: bool = False) -> bool:
        """Whether the node was free."""
        with self._lock:
            return self._claim(reviewer, id_, ahead)

    def renew(self, reviewer: str, id_: str) -> None:
        """A late renewal must not replace the hold on the reviewer's next node."""
        with self._lock:
            if self._holds.get((reviewer, False), (id_,))[0] == id_:
                self._claim(reviewer, id_, ahead=False)

    def release(self, reviewer: str) -> None:
        with self._lock:
            self._holds = {key: hold for key, hold in self._holds.items() if key[0] != reviewer}

    def _claim(self, reviewer: str, id_: str, ahead: bool) -> bool:
        if is_free := id_ not in self._taken(reviewer, ahead):
            self._holds[reviewer, ahead] = id_, monotonic() + HOLD_SECONDS
        return is_free

    def _taken(self, reviewer: str, ahead: bool) -> set[str]:
        now, own = monotonic(), {(reviewer, ahead), (reviewer, True)}
        self._holds = {key: hold for key, hold in self._holds.items() if hold[1] > now}
        return {id_ for key, (id_, _) in self._holds.items() if key not in own}
