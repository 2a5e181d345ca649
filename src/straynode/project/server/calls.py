"""What the page asks of the project, and the table of all calls."""

from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field
from starlette.responses import Response

from straynode.errors import InputError
from straynode.project import overview, verdicts
from straynode.project.overview import records
from straynode.project.project import Project
from straynode.project.scene import Scene
from straynode.project.server.score import Score
from straynode.project.server.service import Call, Service
from straynode.report.export import write_table

LISTED_CHARACTERS = 1_500
STEPS_LISTED = 200

Name = Annotated[str, Field(min_length=1, max_length=verdicts.LONGEST_NAME)]
Limit = Annotated[int, Field(ge=1)]


class Export(Call):
    lane = "export"
    format: Literal["csv", "xlsx", "parquet"]

    def answer(self, service: Service) -> Any:
        with TemporaryDirectory() as scratch:
            write_table(service.project.table(), path := Path(scratch, f"nodes.{self.format}"))
            return Response(path.read_bytes(), media_type="application/octet-stream")


class Status(Call):
    """It also renews the reviewer's hold on a node."""

    reviewer: Name
    holding: str | None = None

    def answer(self, service: Service) -> Any:
        project = service.project
        if self.holding is not None:
            service.desk.renew(self.reviewer, self.holding)
        return {
            "name": project.folder.path.name,
            "progress": project.progress(),
            "stale": project.is_stale,
            "failure": service.refitter.failure,
        }


class Release(Call):
    reviewer: Name

    def answer(self, service: Service) -> Any:
        service.desk.release(self.reviewer)


class Next(Call):
    reviewer: Name
    mode: Literal["review", "audit", "suspects"] = "review"
    ahead: bool = False

    def answer(self, service: Service) -> Any:
        scene = service.project.folder.scene()
        kind = {name: self.mode == name for name in ("audit", "suspects")}
        if not (row := service.desk.hand_out(self.reviewer, self.ahead, **kind)):
            return None
        service.refitter.is_auditing |= kind["audit"]
        # A verdict may have come meanwhile, and learning it would double the wait.
        if row["id"] not in scene.state.nodes.index:
            scene = service.project.folder.scene()
        return _node(scene, row["id"]) | {name: row[name] for name in ("why", "suggested_class")}


class Take(Call):
    """Whether a node that was fetched ahead with `label` is still this reviewer's to answer."""

    reviewer: Name
    id: str
    label: str | None

    def answer(self, service: Service) -> Any:
        if not service.desk.hold(self.reviewer, self.id):
            return False
        state = service.project.folder.state()
        node = state.nodes.index.get(self.id)
        return node is not None and node not in state.seen and state.names[node] == self.label


class Node(Call):
    id: str

    def answer(self, service: Service) -> Any:
        return _node(service.project.folder.scene(), self.id)


class Classes(Call):
    def answer(self, service: Service) -> Any:
        return records(service.project.classes())


class Names(Call):
    """For type-ahead. Unlike `Classes`, it waits for no prediction."""

    def answer(self, service: Service) -> Any:
        state = service.project.folder.state()
        sizes = zip(state.classes, state.sizes.tolist(), strict=True)
        return [{"class": name, "labelled": size} for name, size in sizes]


class CheckName(Call):
    """Before a class is made: the project's spelling of the name, and any that is much like it."""

    name: Name

    def answer(self, service: Service) -> Any:
        state = service.project.folder.state()
        name = verdicts.present_name(state, self.name)
        verdicts.point_out_new_classes(state, trial := verdicts.Receipt(recorded={"": name}))
        return {"name": name, "similar": trial.similar.get(name)}


class Groups(Call):
    def answer(self, service: Service) -> Any:
        return records(service.project.groups())


class Members(Call):
    """Listing a group's least typical members is what allows a verdict on it."""

    group: int
    limit: Limit = 50

    def answer(self, service: Service) -> Any:
        project = service.project
        project.next(1, group=self.group)
        step, members = project.folder.state().log.steps[-1].number, project.members(self.group)
        typical = _shortened(project.folder.scene(), records(members.tail(1)))[0]
        listed = _page(service, members.head(self.limit), len(members))
        return listed | {"typical": typical, "step": step}


class Search(Call):
    query: Annotated[str, Field(max_length=LISTED_CHARACTERS)] = ""
    label: Name | None = None
    limit: Limit = 50

    def answer(self, service: Service) -> Any:
        found = service.project.search(self.query, label=self.label, limit=self.limit)
        return _page(service, found, found.attrs["matches"])


class History(Call):
    def answer(self, service: Service) -> Any:
        steps = service.project.history()
        return {"rows": records(steps.tail(STEPS_LISTED)[::-1]), "total": len(steps)}


class Change(Call):
    """What it records is on disk before it answers."""

    lane = "change"
    author: Name | None = None

    def signed(self, service: Service) -> Project:
        project = copy(service.project)
        project.author = self.author or project.author
        return project


class Label(Change):
    id: str
    label: Name

    def answer(self, service: Service) -> Any:
        receipt = self.signed(service).label({self.id: self.label})
        if not receipt.recorded and not receipt.unchanged:
            raise InputError(f"{self.label!r} reads as an empty cell: choose another name")
        return receipt


class LabelGroup(Change):
    group: int
    label: Name
    until: int | None = None

    def answer(self, service: Service) -> Any:
        return self.signed(service).label_group(self.group, self.label, until=self.until)


class Undo(Change):
    """The reviewer gets back the node `holding`, before the queue can offer it to another."""

    step: int
    reviewer: Name
    holding: str | None = None

    def answer(self, service: Service) -> Any:
        if self.holding is not None:
            service.desk.hold(self.reviewer, self.holding)
        return {"what": str(self.signed(service).undo(self.step)[0])}


class Rename(Change):
    old: Name
    new: Name

    def answer(self, service: Service) -> Any:
        return {"step": self.signed(service).rename(self.old, self.new)}


class Merge(Rename):
    def answer(self, service: Service) -> Any:
        return {"step": self.signed(service).merge(self.old, self.new)}


CALLS: dict[str, type[Call]] = {
    "score": Score,
    "export": Export,
    "status": Status,
    "release": Release,
    "next": Next,
    "take": Take,
    "node": Node,
    "classes": Classes,
    "names": Names,
    "check-name": CheckName,
    "groups": Groups,
    "members": Members,
    "search": Search,
    "history": History,
    "label": Label,
    "label-group": LabelGroup,
    "undo": Undo,
    "rename": Rename,
    "merge": Merge,
}


def _node(scene: Scene, id_: str) -> dict[str, Any]:
    node = overview.node(scene, place := scene.state.nodes.place(id_))
    lists = {name: _shortened(scene, node[name]) for name in ("nearest", "neighbours")}
    return node | lists | {"cleaned": scene.cleaned[place]}


def _page(service: Service, table: pd.DataFrame, total: int) -> dict[str, Any]:
    return {"rows": _shortened(service.project.folder.scene(), records(table)), "total": total}


def _shortened(scene: Scene, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Lists show the start of a text, which markup or a form would make the same for all."""
    for row in rows:
        if (place := scene.state.nodes.index.get(row["id"])) is not None:
            row["text"] = scene.cleaned[place]
        if len(row["text"]) > LISTED_CHARACTERS:
            row["text"] = row["text"][:LISTED_CHARACTERS] + "…"
    return rows
