"""An LLM's answers to "which class is this node of?", and their form on disk."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from straynode.files import read_json, write_arrays, write_json
from straynode.research.shift.task import NO_CLASS, NOT_ASKED

USAGE = ("input_tokens", "output_tokens", "cost_usd")


@dataclass(frozen=True)
class Answer:
    """`ranking` holds classes, the likeliest first. Only a recorded answer has its own usage."""

    ranking: list[int]
    text: str = ""
    confidence: float = 1.0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None

    @property
    def label(self) -> int:
        return self.ranking[0] if self.ranking else NO_CLASS


Answers = dict[int, Answer]


def labels_of(answers: Mapping[int, Answer], size: int) -> np.ndarray:
    labels = np.full(size, NOT_ASKED)
    labels[list(answers)] = [answer.label for answer in answers.values()]
    return labels


def save_answers(folder: Path, answers: Answers, size: int) -> None:
    """Each node's first class is also saved as a prediction: TAPE's pseudo label."""
    write_json(folder / "answers.json", {node: vars(answer) for node, answer in answers.items()})
    write_arrays(folder / "prediction.safetensors", {"predicted": labels_of(answers, size)})


def load_answers(folder: Path) -> Answers:
    return {int(node): Answer(**row) for node, row in read_json(folder / "answers.json").items()}


def recorded_usage(answers: Iterable[Answer]) -> dict[str, Any]:
    """A total is None if any answer lacks its part, rather than too low."""
    rows = [vars(answer) for answer in answers]
    parts = {name: [row[name] for row in rows] for name in USAGE}
    return {name: None if None in values else sum(values) for name, values in parts.items()}


def tally(answers: Answers) -> dict[str, int]:
    unnamed = sum(not answer.ranking for answer in answers.values())
    return {"answers": len(answers), "unnamed": unnamed}
