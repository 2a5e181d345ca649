"""The text enhancers' views of a node: TAPE's P and E, and KEA's I and S."""

import re

import numpy as np

from straynode.research.shift.answers import Answers

PLACES = 5


def ranking_features(answers: Answers, size: int, classes: int) -> np.ndarray:
    """TAPE's P: the class in each of the first five places, one-hot, with a code for no class.

    TAPE looks each place up in a learned table before its first layer. Both maps are linear, so
    the first layer on these features can express the same.
    """
    codes = np.zeros((size, min(PLACES, classes)), np.int64)
    for node, answer in answers.items():
        ranking = answer.ranking[:PLACES]
        codes[node, : len(ranking)] = np.add(ranking, 1)
    return np.eye(classes + 1, dtype=np.float32)[codes].reshape(size, -1)


def explanations(texts: list[str], answers: Answers) -> list[str]:
    """TAPE's E: the LLM's whole reply. A node without one keeps its own text."""
    return [(node in answers and answers[node].text) or text for node, text in enumerate(texts)]


def inserted(text: str, glossary: list[list[str]]) -> str:
    """KEA-I: each description follows its term's first occurrence. Absent terms are appended."""
    insertions, absent = [], []
    for term, description in {entry[0]: entry[1] for entry in glossary}.items():
        if found := re.search(rf"(?<!\w){re.escape(term.strip())}(?!\w)", text, re.IGNORECASE):
            insertions.append((found.end(), description))
        else:
            absent.append(f"{term} ({description})")
    # From the end, so that the places found in the original text stay valid.
    for place, description in sorted(insertions, reverse=True):
        text = f"{text[:place]} ({description}){text[place:]}"
    return " ".join([text, *absent])


def separate(text: str, glossary: list[list[str]]) -> str:
    """KEA-S: the descriptions alone. A node without any keeps its own text."""
    return "; ".join(description for _, description in glossary) or text
