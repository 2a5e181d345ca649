"""What the page and other programs may ask. Each call is its request's fields, and its answer."""

from copy import copy
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Annotated, Any, ClassVar, Literal

import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr
from starlette.responses import Response

from straynode.detect.spec import Rate
from straynode.errors import InputError
from straynode.project import verdicts
from straynode.project.overview import records
from straynode.project.project import Project
from straynode.project.server.desk import Desk
from straynode.project.server.refitter import Refitter
from straynode.report.export import write_table

MAX_NODES = 10_000
LISTED_CHARACTERS = 1_500
STEPS_LISTED = 200

Id = Annotated[str, BeforeValidator(lambda id_: str(id_) if type(id_) is int else id_)]
Name = Annotated[str, Field(min_length=1, max_length=verdicts.LONGEST_NAME)]
Limit = Annotated[int, Field(ge=1)]


@dataclass(frozen=True)
class Service:
    project: Project
    desk: Desk
    refitter: Refitter


class Call(BaseModel):
    """Calls of one `lane` share its threads, so slow ones never hold up a verdict."""

    model_config = ConfigDict(extra="forbid", strict=True)
    lane: ClassVar[str] = "look"

    def answer(self, service: Service) -> Any:
        raise NotImplementedError


class NewNode(BaseModel):
    id: Id
    text: str
    embedding: Annotated[list[float], Field(fail_fast=True)] | None = None


class Score(Call):
    lane = "score"
    nodes: Annotated[list[NewNode], Field(min_length=1, max_length=MAX_NODES, fail_fast=True)]
    edges: Annotated[list[tuple[Id, Id]], Field(fail_fast=True)] | None = None
    false_alarm_rate: float | None = None
    fdr: float | None = None
    _arrived: float = PrivateAttr(default_factory=monotonic)

    def answer(self, service: Service) -> Any:
        service.refitter.catch_up(self._arrived)
        nodes = [node.model_dump(exclude_none=True) for node in self.nodes]
        options = self.model_dump(include=set(Rate.model_fields), exclude_none=True)
        if service.project.folder.state().nodes.base.reading.encoder is None:
            options["embedding_column"] = "embedding"
        return records(service.project.predict(nodes, self.edges or None, fresh=False, **options))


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
        kind = {name: self.mode == name for name in ("audit", "suspects")}
        if not (row := service.desk.hand_out(self.reviewer, self.ahead, **kind)):
            return None
        service.refitter.is_auditing |= kind["audit"]
        return Node(id=row["id"]).answer(service) | {
            name: row[name] for name in ("why", "suggested_class")
        }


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
        node = service.project.node(self.id)
        return node | {name: _shortened(node[name]) for name in ("nearest", "neighbours")}


class Classes(Call):
    def answer(self, service: Service) -> Any:
        return records(service.project.classes())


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
        typical = _shortened(records(members.tail(1)))[0]
        return _page(members.head(self.limit), len(members)) | {"typical": typical, "step": step}


class Search(Call):
    query: Annotated[str, Field(max_length=LISTED_CHARACTERS)] = ""
    label: Name | None = None
    limit: Limit = 50

    def answer(self, service: Service) -> Any:
        found = service.project.search(self.query, label=self.label, limit=self.limit)
        return _page(found, found.attrs["matches"])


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


def _page(table: pd.DataFrame, total: int) -> dict[str, Any]:
    return {"rows": _shortened(records(table)), "total": total}


def _shortened(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Lists show the start of a long text."""
    for row in rows:
        if len(row["text"]) > LISTED_CHARACTERS:
            row["text"] = row["text"][:LISTED_CHARACTERS] + "…"
    return rows
