"""What the words of a class's name say about the nodes, as far as the labels bear that out.

No encoder is needed: a name means what the texts that mention it mean. A code that no text has says
nothing, and nor does a name whose words are no commoner among its class's labels than elsewhere.
"""

from collections.abc import Sequence

import numpy as np

from straynode.detect.wording import word_presence
from straynode.encode.cosine import unit
from straynode.project.layout import Layout

# What the names of all classes achieve counts as this many labels of each class.
PRIOR_LABELS = 3
LEAST_RATE, MOST_RATE = 0.002, 0.9
# A text with a part of the name stands for it by this power of that part.
WHOLE_NAME = 3
# A name is trusted in full if its class's labels are this many standard deviations nearer to it.
FULL_LEAD = 1.5


def name_terms(layout: Layout, names: Sequence[str], labels: np.ndarray) -> dict[str, np.ndarray]:
    """Kinds of evidence. `labels` has a row for each node, and a column for each name."""
    shares, counts = _mentioned(layout, names), labels.sum(axis=0)
    is_used = shares.any(axis=0)

    def lead(values: np.ndarray) -> np.ndarray:
        """By how much a class's members exceed the mean node, with a prior from all classes."""
        totals = (labels * (values - values.mean(axis=0))).sum(axis=0)
        told = is_used & (counts > 0)
        prior = (totals[told] / counts[told]).sum() / (told.sum() + 1)
        return is_used * ((totals + PRIOR_LABELS * prior) / (counts + PRIOR_LABELS)).clip(0)

    outside = (shares.mean(axis=0) + LEAST_RATE).clip(max=MOST_RATE)
    inside = (outside + lead(shares)).clip(max=MOST_RATE)
    odds = shares * np.log(inside / outside) + (1 - shares) * np.log((1 - inside) / (1 - outside))

    nearness = layout.points @ unit((shares**WHOLE_NAME * layout.weights).T @ layout.points).T
    nearness = (nearness - nearness.mean(axis=0)) / (nearness.std(axis=0) + 1e-6)
    ahead = lead(nearness)
    trust = (ahead / FULL_LEAD).clip(max=1)
    return {
        "name_words": odds,
        "name_meaning": trust * nearness,
        "name_trust": trust,
        "name_lead": trust * ahead,
    }


def _mentioned(layout: Layout, names: Sequence[str]) -> np.ndarray:
    """The share of each name's words that each text has, with rare words counting for more."""
    wanted = word_presence(names)
    columns = np.unique(wanted.indices)
    present = layout.words[:, columns]
    texts = present.sum(axis=0)
    rarity = np.log(present.shape[0] / texts.clip(1), dtype=np.float32) * (texts > 0)
    weights = wanted[:, columns].toarray() * rarity
    return present @ (weights / weights.sum(axis=1, keepdims=True).clip(1e-3)).T
