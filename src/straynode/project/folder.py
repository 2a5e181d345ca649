"""Keeps in memory what a project's folder holds, and notices when anyone changes it."""

import errno
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import yaml
from filelock import FileLock

from straynode.detect.groups import Group
from straynode.detect.spec import DESCRIPTION, SUBFOLDER
from straynode.errors import InputError
from straynode.files import stamp
from straynode.fingerprint import hash_file
from straynode.privacy import Privacy
from straynode.project import database, fits
from straynode.project.database import REFITTED
from straynode.project.detector.saved import SavedDetector
from straynode.project.fits import Fit
from straynode.project.learner import Learner
from straynode.project.log import read_log
from straynode.project.scene import Scene
from straynode.project.state import Nodes, State, nodes_key

CONFIG = "detect.yaml"
READ_ONLY = (errno.EACCES, errno.EROFS)


class Folder:
    """A verdict waits for no fit: each lock here is taken by one kind of work only."""

    def __init__(self, path: Path, method: str | None = None, encoder: str | None = None) -> None:
        self.path, self._method, self._encoder = path.absolute(), method, encoder
        self.database = self.path / database.FILE_NAME
        self._loading_base, self._loading_fit, self._replaying = Lock(), Lock(), Lock()
        self._learning, self._fitting = Lock(), Lock()
        self._base: tuple[Any, SavedDetector, str] | None = None
        self._refitted: tuple[Any, Fit | None] = (None, None)
        self._first_fit: Fit | None = None
        self._state: tuple[Any, State] | None = None
        self._learner: tuple[Nodes, Learner] | None = None
        self._lesson: tuple[State, fits.Lesson] | None = None
        self._scene: Scene | None = None
        self._names: dict[tuple[str, str], np.ndarray] = {}

    def state(self) -> State:
        base = self._read_base()
        with database.reading(self.database) as transaction:
            return self._replay(transaction, *base)

    @contextmanager
    def writing(self, *inputs: object) -> Iterator[tuple[database.Transaction, State]]:
        """The state stays as it is until the block ends. `inputs` are files that it quotes."""
        base = self._read_base()
        gates = base[0].privacy.gates + Privacy.of(inputs).gates
        with Privacy(gates).kept_in(self.database), database.writing(self.database) as transaction:
            yield transaction, self._replay(transaction, *base)

    def scene(self, *, fresh: bool = False) -> Scene:
        """The present state with the last fit. With `fresh`, that has learnt every verdict."""
        state = self.state()
        if (fit := self._fitting_state(state, fresh)) is None:
            state, fit = self._refit(fresh)
        scene = self._scene
        if scene is None or scene.state is not state or scene.fit is not fit:
            self._scene = scene = Scene(state, fit, self._learner_of, self._name_vectors)
        return scene

    def succeed(self, groups: list[Group]) -> None:
        """Have the next fit keep the numbers of an earlier detector's groups."""
        if self._read_refitted() is None:
            self._refit(fresh=True, groups=groups)

    def last_fit(self) -> SavedDetector | None:
        """The detector that last learnt from the project, however outdated it is."""
        return None if (fit := self._read_refitted()) is None else fit.saved

    def is_stale(self) -> bool:
        return self._fitting_state(self.state(), fresh=True) is None

    def privacy(self, *inputs: object) -> Privacy:
        """That of the project's texts, and of further files."""
        others = Privacy.of([self.database, *inputs])
        return Privacy(self._read_base()[0].privacy.gates + others.gates)

    def settings(self) -> dict[str, Any]:
        """The config that `detect` last ran with, if the folder has it."""
        with suppress(OSError, ValueError, yaml.YAMLError):
            if isinstance(values := yaml.safe_load((self.path / CONFIG).read_bytes()), dict):
                return values
        return {}

    @property
    def cache(self) -> Path:
        shared = self.path / str(self.settings().get("cache", "cache"))
        return shared if shared.is_dir() else self.path / "cache"

    def _load(self, folder: Path) -> SavedDetector:
        saved = SavedDetector.load(folder, self._method)
        if self._encoder is None:
            return saved
        return replace(saved, reading=saved.reading.moved_to(self._encoder))

    def _read_base(self) -> tuple[SavedDetector, str]:
        """The detector that was fitted on the files alone, and what tells it from any other."""
        pointer = self.path / SUBFOLDER / DESCRIPTION
        pointer = pointer if pointer.is_file() else self.path / DESCRIPTION
        with self._loading_base:
            while self._base is None or self._base[0] != stamp(pointer):
                before = stamp(pointer)
                self._base = before, self._load(self.path), hash_file(pointer)
            return self._base[1:]

    def _read_refitted(self) -> Fit | None:
        """One that cannot be read is fitted again."""
        with self._loading_fit:
            if (now := stamp(self.path / REFITTED / DESCRIPTION)) != self._refitted[0]:
                self._refitted = now, None
                with suppress(InputError):
                    self._refitted = now, fits.fit_of(self._load(self.path / REFITTED))
            return self._refitted[1]

    def _replay(
        self, transaction: database.Transaction, base: SavedDetector, identity: str
    ) -> State:
        key = (identity, transaction.last_step())
        with self._replaying:
            if self._state is None or self._state[0] != key:
                log, nodes = read_log(transaction), self._state and self._state[1].nodes
                if not nodes or nodes.key != nodes_key(identity, log):
                    nodes = Nodes.read(base, identity, log, transaction)
                self._state = key, State(nodes, log)
            return self._state[1]

    def _fitting_state(self, state: State, fresh: bool) -> Fit | None:
        """The last fit, if it has the state's nodes and, with `fresh`, its labels."""
        if (last := self._read_refitted()) is not None:
            same_nodes = fits.nodes_of(state).items() <= last.made_from.items()
            usable = same_nodes and (
                not fresh or last.made_from == self._lesson_of(state).made_from
            )
            return last if usable else None
        base = state.nodes.base
        if not state.nodes.are_the_files or (fresh and not self._lesson_of(state).is_the_files):
            return None
        if self._first_fit is None or self._first_fit.saved is not base:
            self._first_fit = Fit(base, {})
        return self._first_fit

    def _lesson_of(self, state: State) -> fits.Lesson:
        """Kept, since it takes a pass over all nodes, and every `predict` asks for it."""
        if (kept := self._lesson) is None or kept[0] is not state:
            self._lesson = kept = state, fits.lesson_of(state)
        return kept[1]

    def _refit(self, fresh: bool, groups: list[Group] | None = None) -> tuple[State, Fit]:
        """One at a time, over all processes. A folder that cannot be written keeps nothing."""
        with self._fitting, ExitStack() as held:
            writable = True
            try:
                held.enter_context(FileLock(self.path / ".refit.lock"))
            except OSError as error:
                if error.errno not in READ_ONLY:
                    raise
                writable = False
            state = self.state()
            if groups is None and (fit := self._fitting_state(state, fresh)) is not None:
                return state, fit
            last, privacy = self._read_refitted(), self.privacy()
            if groups is not None:
                last = Fit(replace(state.nodes.base, groups=groups), {})
            with privacy.kept_in(self.path / REFITTED):
                fit = fits.refit(state, last, self.cache if writable else None)
                fit = replace(fit, saved=replace(fit.saved, privacy=privacy))
                if writable:
                    fit.saved.save(self.path / REFITTED)
            with self._loading_fit:
                self._refitted = stamp(self.path / REFITTED / DESCRIPTION), fit
            return state, fit

    def _learner_of(self, scene: Scene) -> Learner:
        nodes = scene.state.nodes
        with self._learning:
            if self._learner is None or self._learner[0] is not nodes:
                graph = scene.fit.saved.graph
                self._learner = nodes, Learner(scene.features, graph.adjacency, graph.texts)
            return self._learner[1]

    def _name_vectors(self, state: State, names: list[str]) -> list[np.ndarray]:
        keys = [(state.nodes.key[0], name) for name in names]
        with self._learning:
            if missing := [key for key in keys if key not in self._names]:
                words = [name.replace("_", " ") for _, name in missing]
                vectors = state.nodes.base.read(words, self.cache)[1]
                self._names |= zip(missing, vectors, strict=True)
            return [self._names[key] for key in keys]
