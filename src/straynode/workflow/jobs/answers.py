"""A shift job's answers: from its LLM, or from the recording that is its input."""

from collections.abc import Callable

import numpy as np

from straynode.files import read_json, write_json
from straynode.graph.model import Graph
from straynode.research.shift.answers import Answer, Answers, load_answers, recorded_usage, tally
from straynode.research.shift.questions import Asker
from straynode.research.shift.task import shown_classes
from straynode.store.job import Job
from straynode.workflow.jobs.llm import llm_of


def asker_of(job: Job, classes: list[str]) -> Asker:
    shown = shown_classes(classes, job.settings["class_names"])
    return Asker(llm_of(job), job.files, job.settings["domain"], shown, job.settings["questions"])


def obtain_answers(
    job: Job,
    graph: Graph,
    choose: Callable[[np.ndarray | None], np.ndarray],
    ask: Callable[[Asker, list[int]], list[Answer]],
) -> Answers:
    """Answers for the nodes that `choose` picks, given those that a recording covers.

    What they would cost this run on its own is written to usage.json.
    """
    if "answers" in job.inputs:
        recorded = load_answers(job.inputs["answers"])
        answers = {node: recorded[node] for node in choose(np.array(list(recorded))).tolist()}
        usage = read_json(job.inputs["answers"] / "usage.json") | recorded_usage(answers.values())
    else:
        asker, nodes = asker_of(job, graph.classes), choose(None).tolist()
        answers = dict(zip(nodes, ask(asker, nodes), strict=True))
        usage = asker.llm.usage()
    write_json(job.output / "usage.json", usage | tally(answers))
    return answers
