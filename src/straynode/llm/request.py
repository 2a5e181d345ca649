"""One question for a language model."""

from dataclasses import dataclass
from typing import Any

# The key under which a local model's reply to a closed question has each option's log probability.
ODDS = "log_probabilities"


@dataclass(frozen=True)
class Request:
    """`system` is the part that many requests share, and `schema` the reply's JSON Schema.

    `sample` tells apart repeats of one prompt, which would otherwise share a reply.
    """

    system: str
    prompt: str
    schema: dict[str, Any]
    max_tokens: int
    temperature: float = 0.0
    sample: int = 0
