"""What a call is: its request's fields, and the way to its answer."""

from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from straynode.project.project import Project
from straynode.project.server.desk import Desk
from straynode.project.server.refitter import Refitter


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
