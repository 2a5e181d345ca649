"""The questions about one node's text. They name no split, so every split shares their replies."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from straynode.llm.choices import without_leaning
from straynode.llm.client import LLM
from straynode.llm.prompts import render
from straynode.llm.request import Request
from straynode.llm.schemas import Schema, fixed_list, record
from straynode.research.shift.answers import Answer

RANKED = 5
GUESSES = SAMPLES = 3
SAMPLING_TEMPERATURE = 0.7
CHARACTERS_A_WORD = 7
# A list of values, because not every service enforces the bounds of an integer.
CONFIDENCE: Schema = {"type": "integer", "enum": list(range(0, 101, 10))}

Glossary = list[tuple[str, str]]


@dataclass(frozen=True)
class Asker:
    """`classes` are the names that prompts show, and `sizes` the config's `shift.questions`."""

    llm: LLM
    prompts: Mapping[str, Path]
    domain: str
    classes: list[str]
    sizes: Mapping[str, int]

    @property
    def one_class(self) -> Schema:
        return {"type": "string", "enum": self.classes}

    def request(
        self, prompt: str, schema: Schema, *, sample: int | None = None, **values: Any
    ) -> Request:
        """With a `sample` number, one of several random replies; otherwise the likeliest."""
        shared = {"domain": self.domain, "classes": self.classes, "sizes": self.sizes}
        return Request(
            *render(self.prompts[prompt], **shared, **values),
            schema=schema,
            max_tokens=_token_limit(schema),
            temperature=0.0 if sample is None else SAMPLING_TEMPERATURE,
            sample=sample or 0,
        )

    def weigh_classes(self, prompt: str, questions: Sequence[Mapping[str, Any]]) -> list[Answer]:
        """A local model's likeliest classes. Its probability is worth more than a stated one."""
        schema = record(category=self.one_class)
        replies = self.llm.ask([self.request(prompt, schema, **values) for values in questions])
        return [
            Answer([])
            if odds is None
            else Answer([int(odds.argmax())], confidence=odds.max().item())
            for odds in without_leaning(replies)
        ]


def prose(words: int) -> Schema:
    return {"type": "string", "minLength": 1, "maxLength": words * CHARACTERS_A_WORD}


def explain(asker: Asker, texts: Sequence[str]) -> list[Answer]:
    """TAPE (He et al., 2024): the fitting classes, the likeliest first, and the reasons."""
    ranked = fixed_list(asker.one_class, RANKED) | {"minItems": 1}
    schema = record(categories=ranked, explanation=prose(asker.sizes["reply_words"]))
    answers = []
    replies = asker.llm.ask([asker.request("explain", schema, text=text) for text in texts])
    for reply, odds in zip(replies, without_leaning(replies), strict=True):
        names = list(dict.fromkeys(reply["categories"])) if reply else []
        if odds is not None:
            names = [asker.classes[index] for index in (-odds).argsort()[:RANKED]]
        text = f"{', '.join(names)}. {reply['explanation']}" if reply else ""
        answers.append(Answer([asker.classes.index(name) for name in names], text))
    return answers


def define_terms(asker: Asker, texts: Sequence[str]) -> list[Glossary]:
    """KEA (Chen et al., 2024): each text's technical terms, with descriptions."""
    count = asker.sizes["terms"]
    entry = record(term=prose(6), description=prose(max(5, asker.sizes["reply_words"] // count)))
    schema = record(terms=fixed_list(entry, count) | {"minItems": 1})
    replies = asker.llm.ask([asker.request("terms", schema, text=text) for text in texts])
    return [
        [(item["term"], item["description"]) for item in reply["terms"]] if reply else []
        for reply in replies
    ]


def annotate(asker: Asker, texts: Sequence[str]) -> list[Answer]:
    """LLMGNN's annotation (Chen et al., 2024): three sampled replies of three guesses each."""
    if not asker.llm.spec.hosted:
        return asker.weigh_classes("annotate", [{"text": text} for text in texts])
    guess = record(category=asker.one_class, confidence=CONFIDENCE)
    schema = record(guesses=fixed_list(guess, GUESSES))
    replies = asker.llm.ask(
        [
            asker.request("annotate", schema, sample=sample, text=text)
            for text in texts
            for sample in range(SAMPLES)
        ]
    )
    answers = []
    for start in range(0, len(replies), SAMPLES):
        firsts = [reply["guesses"][0] for reply in replies[start : start + SAMPLES] if reply]
        answers.append(
            vote([(asker.classes.index(item["category"]), item["confidence"]) for item in firsts])
        )
    return answers


def vote(guesses: Sequence[tuple[int, float]]) -> Answer:
    """The majority of (class, confidence) pairs, and how sure it is.

    With c* the first confidence given for it, a guess counts (c* + c) / 2 if it agrees and
    100 - c if not.
    """
    if not guesses:
        return Answer([])
    label = Counter(guess for guess, _ in guesses).most_common(1)[0][0]
    first = next(sure for guess, sure in guesses if guess == label)
    support = [(first + sure) / 2 if guess == label else 100 - sure for guess, sure in guesses]
    return Answer([label], confidence=fmean(support) / 100)


def _token_limit(schema: Schema) -> int:
    """Room for the longest reply, at three characters a token."""
    if "enum" in schema:
        return 4 + max(len(str(option)) for option in schema["enum"]) // 3
    if schema["type"] == "object":
        return 4 + sum(6 + _token_limit(field) for field in schema["properties"].values())
    if schema["type"] == "array":
        return 2 + schema["maxItems"] * _token_limit(schema["items"])
    return 4 + schema["maxLength"] // 3
