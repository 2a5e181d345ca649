"""Artifacts, addressed by the hash of everything that decides their content."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from straynode.errors import InputError
from straynode.fingerprint import fingerprint, hash_file
from straynode.store.code import Sources

MANIFEST = "manifest.json"
# The files that hold a user's data, as prompts, templates and models do not.
DATA_ROLES = ("nodes", "edges", "outliers", "embeddings")


@dataclass(eq=False)
class Artifact:
    """What one job makes. `recipe` is hashed into `key`; nothing else is.

    `manifest` is written last, so the artifact exists once that file does. `context` holds what
    a job needs but what cannot change its result. `megabytes` is the size of the graph behind it.
    """

    stage: str
    key: str
    recipe: dict[str, Any]
    manifest: Path
    inputs: dict[str, "Artifact"]
    files: dict[str, Path]
    code: dict[str, Path]
    context: dict[str, Any]
    about: str
    megabytes: float

    @property
    def folder(self) -> Path:
        return self.manifest.parent

    @property
    def stored(self) -> bool:
        return self.manifest.exists()

    @cached_property
    def sources(self) -> set[Path]:
        """The user's data files that it rests on."""
        own = {path for role, path in self.files.items() if role in DATA_ROLES}
        return own.union(*(item.sources for item in self.inputs.values()))


class Plan:
    """The artifacts of one run, upstream ones first. A stage's rule and script bear its name."""

    def __init__(self, scripts: Path, store: Path, cache: Path) -> None:
        self.scripts, self.store, self.cache = scripts, store, cache
        self.sources = Sources()
        self.artifacts: dict[str, Artifact] = {}
        self._file_hashes: dict[Path, str] = {}
        self._code = lru_cache(None)(self._read_code)

    def add(
        self,
        stage: str,
        about: str,
        *,
        settings: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Artifact] | None = None,
        files: Mapping[str, Path] | None = None,
        modules: Iterable[str] = (),
        context: Mapping[str, Any] | None = None,
        megabytes: float = 0,
        folder: Path | None = None,
    ) -> Artifact:
        """Add an artifact, or return the one that has the same recipe.

        `about` says whom the job is for. `modules` are those that the script loads by name. With a
        `folder`, it is a publication: it lies there and not in the store, one version at a time.
        """
        inputs, files = dict(inputs or {}), dict(files or {})
        code, hashes, digest = self._code(stage, frozenset(modules))
        recipe = {
            "stage": stage,
            "settings": dict(settings or {}),
            "inputs": {role: artifact.key for role, artifact in inputs.items()},
            "files": {role: self._hash(role, path) for role, path in files.items()},
        }
        key = fingerprint([recipe, digest])
        if key not in self.artifacts:
            self.artifacts[key] = Artifact(
                stage=stage,
                key=key,
                recipe=recipe | {"code": hashes},
                manifest=folder / f".{key}.json" if folder else self.store / stage / key / MANIFEST,
                inputs=inputs,
                files=files,
                code=code,
                context=dict(context or {}),
                about=about,
                megabytes=max([megabytes, *(artifact.megabytes for artifact in inputs.values())]),
            )
        return self.artifacts[key]

    def behind(self, targets: Iterable[Artifact]) -> list[Artifact]:
        """`targets` and all that they rest on, upstream first."""
        reached = set(targets)
        for artifact in reversed(self.artifacts.values()):
            if artifact in reached:
                reached.update(artifact.inputs.values())
        return [artifact for artifact in self.artifacts.values() if artifact in reached]

    def pending(self, targets: Iterable[Artifact]) -> list[Artifact]:
        """What must be built to have `targets`, upstream first."""
        needed = {target.key for target in targets if not target.stored}
        for key, artifact in reversed(self.artifacts.items()):
            if key in needed:
                needed |= {item.key for item in artifact.inputs.values() if not item.stored}
        return [artifact for key, artifact in self.artifacts.items() if key in needed]

    def job_description(self, artifact: Artifact) -> str:
        """The JSON from which `straynode.store.runner` builds an artifact."""
        description = {
            "recipe": artifact.recipe,
            "manifest": artifact.manifest,
            "inputs": {role: item.manifest for role, item in artifact.inputs.items()},
            "files": artifact.files,
            "sources": sorted(artifact.sources),
            "code": artifact.code,
            "context": artifact.context,
            "cache": self.cache,
            "about": artifact.about,
        }
        return json.dumps(description, default=str)

    def _read_code(
        self, stage: str, modules: frozenset[str]
    ) -> tuple[dict[str, Path], dict[str, str], str]:
        """A job's source files and their hashes, by module, and the hash of them all."""
        code = self.sources.closure(self.scripts / f"{stage}.py", modules)
        hashes = {name: self.sources.hashes[path] for name, path in code.items()}
        return code, hashes, fingerprint(hashes)

    def _hash(self, role: str, path: Path) -> str:
        if path not in self._file_hashes:
            try:
                self._file_hashes[path] = hash_file(path)
            except OSError as error:
                cause = f"cannot read {role} file {path.absolute()}: {error.strerror}"
                raise InputError(cause) from error
        return self._file_hashes[path]
