"""The energy score (Liu et al., 2020)."""

from straynode.detect.classifier import as_scores, logits_of
from straynode.detect.energies import energy
from straynode.detect.task import Scores, Task
from straynode.errors import InputError
from straynode.files import Arrays


def score(state: Arrays, task: Task, *, temperature: float = 1.0) -> Scores:
    """-T logsumexp(z / T)."""
    if temperature <= 0:
        raise InputError(f"energy's temperature must be above 0, not {temperature}")
    logits = logits_of(state, task)
    return as_scores(temperature * energy(logits / temperature), logits)
