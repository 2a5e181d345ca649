"""POST /api/score: the rows of `straynode score`, one for each node and in their order."""

from collections import Counter
from time import monotonic
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, PrivateAttr

from straynode.errors import InputError
from straynode.graph.columns import show
from straynode.project.server.service import Call, Service

MAX_NODES = 10_000

Id = Annotated[str, BeforeValidator(lambda id_: str(id_) if type(id_) is int else id_)]


class NewNode(BaseModel):
    """Other keys are passed over, as a file's other columns are."""

    id: Id
    text: str
    embedding: Annotated[list[float], Field(fail_fast=True)] | None = None


class Score(Call):
    lane = "score"
    nodes: Annotated[list[NewNode], Field(min_length=1, max_length=MAX_NODES, fail_fast=True)]
    edges: Annotated[list[tuple[Id, Id]], Field(fail_fast=True)] | None = None
    false_alarm_rate: float | None = None
    fdr: float | None = None
    drop_missing_edges: bool | None = None
    _arrived: float = PrivateAttr(default_factory=monotonic)

    def answer(self, service: Service) -> Any:
        self._check(service)
        nodes = [node.model_dump(exclude_none=True) for node in self.nodes]
        options = self.model_dump(exclude={"nodes", "edges"}, exclude_none=True)
        if any(node.embedding is not None for node in self.nodes):
            options["embedding_column"] = "embedding"
        service.refitter.catch_up(self._arrived)
        try:
            return service.project.predict_records(
                nodes, self.edges or None, fresh=False, **options
            )
        except InputError as error:
            raise InputError(str(error).replace(" data frame", " list")) from error

    def _check(self, service: Service) -> None:
        """A table's blank and repeated rows are dropped, which here would shift the answers."""
        ids = [node.id.strip() for node in self.nodes]
        if "" in ids:
            raise InputError(f"nodes[{ids.index('')}].id is empty")
        if repeated := [id_ for id_, count in Counter(ids).items() if count > 1]:
            raise InputError(f"nodes: each id must occur once, unlike {show(repeated)}")
        if self.fdr is not None and self.false_alarm_rate is not None:
            raise InputError("give `false_alarm_rate` or `fdr`, not both")
        lacking = [place for place, node in enumerate(self.nodes) if node.embedding is None]
        if lacking and service.project.folder.state().nodes.base.reading.encoder is None:
            raise InputError(
                f"nodes[{lacking[0]}] needs an `embedding`: the project was fitted on your own"
            )
