"""A folder of tables and figures, with a page that shows them, as the input of a rule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from straynode.config import Config
from straynode.store.code import Sources
from straynode.store.plan import Artifact
from straynode.workflow.case import Case
from straynode.workflow.wiring import Declared, Input, Wiring

RESULTS, PAGE = Path("results"), "report.html"


@dataclass(frozen=True)
class Part:
    """`module` defines `sections(**arguments) -> list[Section]`.

    An artifact anywhere in `arguments` is built first, and reaches `sections` as its folder.
    `outputs` are files that the rule declares, so that deleting one rewrites it. With `files`
    false, the part is shown on the page but writes nothing else.
    """

    module: str
    arguments: Mapping[str, Any]
    outputs: Sequence[str] = ()
    files: bool = True


@dataclass(frozen=True)
class Shelf:
    """What a part can show, by the names that rules/results.smk gives."""

    config: Config
    sources: Sources
    inputs: Mapping[str, Input]

    def take(self, case: Case, *names: str) -> dict[str, Any]:
        return {name: self.inputs[name].find(case) for name in names}


@dataclass(frozen=True, eq=False)
class Report(Case):
    """The tables and figures that the page shows are also written in the subfolder `tables`."""

    parts: Callable[[Shelf], list[Part]] = field(kw_only=True)
    folder: Path = RESULTS
    title: str = "straynode results"
    tables: str = ""


def shown(wiring: Wiring, **inputs: Input) -> Input:
    """Whichever of `inputs` a report's parts take, for whichever cases."""

    def find(report: Report) -> list[Any]:
        parts = report.parts(Shelf(report.config, wiring.plan.sources, inputs))
        artifacts: list[Artifact] = []
        return [parts, [_by_key(part.arguments, artifacts) for part in parts], artifacts]

    def enter(entered: Declared, role: str, found: list[Any]) -> None:
        parts, arguments, artifacts = found
        entered.inputs |= {artifact.key: artifact for artifact in artifacts}
        entered.modules += {part.module for part in parts}
        entered.settings["parts"] = [
            {"module": part.module, "arguments": given, "files": part.files}
            for part, given in zip(parts, arguments, strict=True)
        ]
        names = [PAGE, *(name for part in parts if part.files for name in part.outputs)]
        entered.context["outputs"] = [str(entered.case.folder / name) for name in names]

    return Input(wiring, find, enter, tuple(n for item in inputs.values() for n in item.makers))


def _by_key(value: Any, found: list[Artifact]) -> Any:
    if isinstance(value, Artifact):
        found.append(value)
        return {"<artifact>": value.key}
    if isinstance(value, Mapping):
        return {key: _by_key(item, found) for key, item in value.items()}
    return [_by_key(item, found) for item in value] if isinstance(value, list | tuple) else value
