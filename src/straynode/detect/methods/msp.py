"""Maximum softmax probability (Hendrycks and Gimpel, 2017)."""

from straynode.detect.classifier import as_scores, doubt, logits_of
from straynode.detect.task import Scores, Task
from straynode.files import Arrays


def score(state: Arrays, task: Task) -> Scores:
    """1 - max softmax(z)."""
    logits = logits_of(state, task)
    return as_scores(doubt(logits), logits)
