"""Asks an LLM what each candidate class might be called."""

from pathlib import Path

from straynode.detect.groups import Group
from straynode.graph.model import Graph
from straynode.llm.client import LLM
from straynode.llm.prompts import render
from straynode.llm.request import Request
from straynode.llm.schemas import record

NAME = {"type": "string", "minLength": 2, "maxLength": 48}
# This bounds the cost, which `straynode plan` must foresee before there are groups.
MOST_NAMED = 30


def name_groups(
    llm: LLM, prompt: Path, graph: Graph, groups: list[Group], classes: list[str], domain: str
) -> dict[int, str]:
    """Names for the largest groups, by number. A group whose request fails gets none."""
    groups = sorted(groups, key=lambda group: -group.size)[:MOST_NAMED]
    text_of = dict(zip(graph.ids, graph.texts, strict=True))
    requests = []
    for group in groups:
        texts = [text_of[node] for node in group.typical]
        messages = render(prompt, domain=domain, classes=classes, terms=group.terms, texts=texts)
        requests.append(Request(*messages, record(name=NAME), max_tokens=64))
    replies = zip(groups, llm.ask(requests), strict=True)
    names = {group.number: " ".join(reply["name"].split()) for group, reply in replies if reply}
    return {number: name for number, name in names.items() if name and name.isprintable()}
