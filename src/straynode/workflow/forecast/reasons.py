"""Says why a job would run, by comparing its recipe with the nearest stored one of its stage."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from straynode.files import read_json
from straynode.store.plan import MANIFEST, Artifact, Plan

SHOWN_DIFFERENCES, SHOWN_CHARACTERS = 4, 40
Leaves = dict[tuple[str, ...], Any]


class Reasons:
    def __init__(self, plan: Plan, pending: Collection[Artifact]) -> None:
        self._plan, self._pending = plan, set(pending)
        self._stored: dict[tuple[Path, str], list[tuple[str, Leaves]]] = {}

    def why(self, artifact: Artifact) -> str:
        rebuilt = sorted({item.stage for item in artifact.inputs.values() if item in self._pending})
        if artifact.stored:
            return f"follows {_listed(rebuilt)}" if rebuilt else "one of its files was deleted"
        if not (stored := self._stored_like(artifact)):
            return "nothing is stored for this stage"
        ours = _leaves(json.loads(json.dumps(artifact.recipe)))
        # A sweep or an old version can leave many; those made for the same runs are the nearest.
        alike = [item for item in stored if item[0] == artifact.about] or stored
        about, theirs = min(alike, key=lambda item: _distance(ours, item[1]))
        changes = list(dict.fromkeys(self._describe(artifact, ours, theirs)))
        if rebuilt:
            changes.append(f"follows {_listed(rebuilt)}")
        against = "" if about == artifact.about else f" (against {about})"
        return (_listed(changes, "; ") or "what it shows has changed") + against

    def _describe(self, artifact: Artifact, ours: Leaves, theirs: Leaves) -> Iterator[str]:
        for path in _differing(ours, theirs):
            kind, name = path[0], ".".join(path[1:])
            if kind == "code":
                yield f"code {name} differs"
            elif kind == "files":
                yield f"{name} file {artifact.files.get(name, '(none)')} differs"
            elif kind == "settings" and name != "parts":
                yield f"{name} {_shown(theirs.get(path))} -> {_shown(ours.get(path))}"
            elif kind == "inputs" and artifact.manifest.name == MANIFEST:
                if name not in artifact.inputs:
                    yield f"no {name} input"
                elif (upstream := artifact.inputs[name]) not in self._pending:
                    yield f"takes another stored {upstream.stage}"

    def _stored_like(self, artifact: Artifact) -> list[tuple[str, Leaves]]:
        place = (artifact.folder, ".*.json")
        if artifact.manifest.name == MANIFEST:
            place = (self._plan.store / artifact.stage, f"*/{MANIFEST}")
        if place not in self._stored:
            self._stored[place] = list(_read(sorted(place[0].glob(place[1]))))
        return self._stored[place]


def _read(manifests: list[Path]) -> Iterator[tuple[str, Leaves]]:
    for path in manifests:
        try:
            manifest = read_json(path)
            yield manifest["about"], _leaves(manifest["recipe"])
        except (OSError, ValueError, KeyError, TypeError):
            continue  # a damaged one explains nothing


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Leaves:
    if not isinstance(value, dict):
        return {path: value}
    return {k: v for key, item in value.items() for k, v in _leaves(item, (*path, key)).items()}


def _differing(ours: Leaves, theirs: Leaves) -> list[tuple[str, ...]]:
    """Settings first, then files and code."""
    paths = [path for path in ours | theirs if ours.get(path) != theirs.get(path)]
    return sorted(paths, key=lambda path: (path[0] != "settings", path[0] == "code"))


def _distance(ours: Leaves, theirs: Leaves) -> tuple[int, int]:
    """Inputs only break ties: one change upstream alters several."""
    kinds = [path[0] for path in _differing(ours, theirs)]
    return len(kinds) - kinds.count("inputs"), kinds.count("inputs")


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= SHOWN_CHARACTERS else f"...{text[3 - SHOWN_CHARACTERS :]}"


def _listed(items: list[str], separator: str = ", ") -> str:
    more = len(items) - SHOWN_DIFFERENCES
    return separator.join(items[:SHOWN_DIFFERENCES] + ([f"{more} more"] if more > 0 else []))
