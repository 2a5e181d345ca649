"""The LLM as the classifier: zero-shot or few-shot, with or without a two-hop summary."""

from typing import Any

import numpy as np

from straynode.graph.model import Graph
from straynode.llm.schemas import record
from straynode.research.shift.answers import Answer
from straynode.research.shift.questions import CONFIDENCE, Asker, prose
from straynode.research.shift.task import ShiftTask


def predict(
    asker: Asker, task: ShiftTask, nodes: list[int], *, few_shot: bool, two_hop: bool
) -> list[Answer]:
    """OOD-TAG's Table 10. Examples and summaries show the classes of training nodes only."""
    graph = task.graph
    shown = {node: asker.classes[graph.labels[node]] for node in task.split.train.tolist()}
    examples = choose_examples(task, asker.sizes["examples"]) if few_shot else []
    summaries = summarise(asker, graph, shown, examples + nodes) if two_hop else {}

    def entry(node: int) -> dict[str, str | None]:
        return {"text": graph.texts[node], "summary": summaries.get(node)}

    solved = [entry(node) | {"category": shown[node]} for node in examples]
    questions: list[dict[str, Any]] = [{"examples": solved, "entry": entry(node)} for node in nodes]
    if not asker.llm.spec.hosted:
        return asker.weigh_classes("predict", questions)
    schema = record(category=asker.one_class, confidence=CONFIDENCE)
    requests = [asker.request("predict", schema, **values) for values in questions]
    return [
        Answer([asker.classes.index(reply["category"])], confidence=reply["confidence"] / 100)
        if reply
        else Answer([])
        for reply in asker.llm.ask(requests)
    ]


def choose_examples(task: ShiftTask, count: int) -> list[int]:
    """Random training nodes. No class comes twice before every class has come once."""
    nodes = np.random.default_rng(task.seed).permutation(task.split.train)
    _, firsts = np.unique(task.graph.labels[nodes], return_index=True)
    return list(dict.fromkeys([*nodes[np.sort(firsts)].tolist(), *nodes.tolist()]))[:count]


def summarise(
    asker: Asker, graph: Graph, shown: dict[int, str], nodes: list[int]
) -> dict[int, str]:
    """A summary of each node's neighbourhood (OOD-TAG's Table 9), if it has one."""
    schema = record(summary=prose(asker.sizes["reply_words"]))
    requests = {}
    for node in nodes:
        near = graph.within_two_hops(node)
        # Drawn by the node alone, so that splits which label the same neighbours share the reply.
        drawn = np.random.default_rng(node).permutation(near)[: asker.sizes["neighbours"]]
        entries = [{"text": graph.texts[n], "category": shown.get(n)} for n in drawn.tolist()]
        if entries:
            requests[node] = asker.request("summarise", schema, neighbours=entries)
    replies = zip(requests, asker.llm.ask(list(requests.values())), strict=True)
    return {node: reply["summary"] for node, reply in replies if reply}
