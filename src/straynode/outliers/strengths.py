"""Link strengths from the LLM, and which outliers it is asked to compare (LLMGuard, Eq. 8).

A rating is a row (outlier, other node, strength). Outlier i is node `len(graph) + i`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from straynode.encode.neighbours import NeighbourIndex
from straynode.llm.client import LLM
from straynode.llm.prompts import render
from straynode.llm.request import Request
from straynode.llm.schemas import fixed_list, record
from straynode.outliers.spec import SCALE, STRENGTH

Question = tuple[int, list[int]]
Texts = Sequence[str] | Mapping[int, str]


def earlier_neighbours(vectors: np.ndarray, count: int) -> list[Question]:
    """Each outlier with its nearest earlier ones, so that adding outliers changes no question."""
    index = NeighbourIndex(vectors.shape[1], len(vectors))
    questions = []
    for outlier, vector in enumerate(vectors[:, None]):
        if nearest := index.nearest(vector, count)[0].tolist():
            questions.append((outlier, nearest))
        index.add(vector)
    return questions


def one_per_pair(questions: list[Question]) -> list[Question]:
    return [(node, [other]) for node, others in questions for other in others]


def strength_requests(
    prompt: Path, texts: Texts, questions: list[Question], domain: str, words: int
) -> list[Request]:
    return [
        Request(
            *render(
                prompt,
                domain=domain,
                scale=SCALE,
                words=words,
                text=texts[node],
                others=[texts[other] for other in others],
            ),
            schema=record(strengths=fixed_list(STRENGTH, len(others))),
            max_tokens=24 + 4 * len(others),
        )
        for node, others in questions
    ]


def rate(
    llm: LLM, prompt: Path, texts: Texts, questions: list[Question], domain: str, words: int
) -> np.ndarray:
    replies = llm.ask(strength_requests(prompt, texts, questions, domain, words))
    ratings = [
        (node, other, strength)
        for (node, others), reply in zip(questions, replies, strict=True)
        if reply
        for other, strength in zip(others, reply["strengths"], strict=True)
    ]
    return np.array(ratings, np.int64).reshape(-1, 3)
