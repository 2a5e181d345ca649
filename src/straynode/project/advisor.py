"""Lets an LLM answer the queue. It chooses a known class, or names a new one."""

from collections.abc import Iterator
from pathlib import Path

from straynode.graph.columns import fold
from straynode.llm.client import LLM as Model
from straynode.llm.client import Reply
from straynode.llm.ledger import BudgetReached
from straynode.llm.prompts import render
from straynode.llm.request import Request
from straynode.llm.schemas import record
from straynode.project import queue, verdicts
from straynode.project.folder import Folder
from straynode.project.log import LLM, OTHER
from straynode.project.scene import Scene
from straynode.project.state import CODES
from straynode.project.verdicts import Answer, Receipt

PROMPT = Path(__file__).with_name("prompts") / "verdict.txt"
STAGE = "label_nodes"
NEW = "(new)"
# The classes that one round names are among the next round's choices.
ROUND = 10


def questions(
    scene: Scene, count: int, taken: list[int], domain: str, prompt: Path = PROMPT
) -> dict[int, Request]:
    """A request for each of the next `count` nodes."""
    state = scene.state
    nodes = [each.node for each in queue.most_instructive(scene, count, taken)]
    choices = {"type": "string", "enum": list(dict.fromkeys([*state.classes, NEW, OTHER]))}
    schema = record(answer=choices, new_name={"type": "string", "maxLength": 48})
    requests = {}
    for node, near in zip(nodes, queue.nearest_labelled(scene, nodes), strict=True):
        nearest = [(state.names[other], scene.cleaned[other]) for other in near]
        text = scene.cleaned[node]
        messages = render(prompt, domain=domain, classes=state.classes, nearest=nearest, text=text)
        requests[node] = Request(*messages, schema, max_tokens=128)
    return requests


def answer_queue(
    folder: Folder, model: Model, count: int, domain: str, prompt: Path = PROMPT
) -> Iterator[Receipt]:
    """A receipt for each round, which is recorded before the next is asked."""
    asked: list[str] = []
    while len(asked) < count:
        scene = folder.scene()
        index, ids = scene.state.nodes.index, scene.state.graph.ids
        failed = [
            index[id_] for id_ in asked if id_ in index and not scene.state.is_labelled[index[id_]]
        ]
        requests = questions(scene, min(ROUND, count - len(asked)), failed, domain, prompt)
        if not requests:
            return
        asked += [ids[node] for node in requests]
        try:
            replies = model.ask(list(requests.values()))
        except BudgetReached:
            paid = {at: each for at, each in requests.items() if model.estimate([each])["cached"]}
            if paid:
                yield _record(folder, model, [ids[at] for at in paid], model.ask([*paid.values()]))
            raise
        yield _record(folder, model, [ids[at] for at in requests], replies)


def _record(folder: Folder, model: Model, ids: list[str], replies: list[Reply | None]) -> Receipt:
    answers = [Answer(id_, _verdict(reply)) for id_, reply in zip(ids, replies, strict=True)]
    with folder.writing() as (transaction, state):
        given = [answer for answer in answers if answer.label]
        return verdicts.record(transaction, state, given, LLM, model.spec.model)


def _verdict(reply: Reply | None) -> str:
    """Empty if the reply gives none. A model may not skip a node, which would hide it."""
    if reply is None or reply["answer"] != NEW:
        return reply["answer"] if reply else ""
    name = " ".join(reply["new_name"].split())
    return name if name.isprintable() and fold(name) not in (*CODES, NEW) else ""
