"""Plans a folder of tables and figures, with a page that shows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from straynode.store.plan import Artifact
from straynode.workflow.planner import LIBRARY, Planner

PAGE = "report.html"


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


def plan_view(
    planner: Planner, folder: Path, title: str, parts: Sequence[Part], shown: str = ""
) -> Artifact:
    """The tables and figures that the page shows are also written in the subfolder `shown`."""
    inputs: dict[str, Artifact] = {}

    def by_key(value: Any) -> Any:
        if isinstance(value, Artifact):
            inputs[value.key] = value
            return {"<artifact>": value.key}
        if isinstance(value, Mapping):
            return {key: by_key(item) for key, item in value.items()}
        return [by_key(item) for item in value] if isinstance(value, list | tuple) else value

    described = [
        {"module": part.module, "arguments": by_key(part.arguments), "files": part.files}
        for part in parts
    ]
    outputs = [PAGE, *(name for part in parts if part.files for name in part.outputs)]
    return planner.add(
        "publish_results",
        str(folder),
        view=folder,
        inputs=inputs,
        modules={part.module for part in parts},
        files={"template": LIBRARY / "report" / "templates" / "page.html"},
        settings={"title": title, "parts": described, "shown": shown},
        context={"outputs": [str(folder / name) for name in outputs]},
    )
