"""How alike two names are, on a scale that does not depend on the encoder."""

from collections.abc import Sequence

import numpy as np

from straynode.encode.cache import Encode

# Each pair means the same, and no two pairs have to do with each other.
PARAPHRASES = [
    ("gardening", "horticulture"),
    ("tax law", "taxation rules"),
    ("ocean currents", "sea currents"),
    ("ancient rome", "roman antiquity"),
    ("heart disease", "cardiac illness"),
    ("web hosting", "website hosts"),
    ("pastry recipes", "baking pastries"),
    ("air travel", "travelling by plane"),
    ("quantum physics", "quantum mechanics"),
    ("job vacancies", "open positions for hire"),
    ("dog breeds", "kinds of dogs"),
    ("weather forecast", "weather prediction"),
]
# Their mean cosines under the default encoder: across pairs, and within them.
UNRELATED, PARAPHRASED = 0.083, 0.775


def name_similarity(names: Sequence[str], others: Sequence[str], embed: Encode) -> np.ndarray:
    """The cosine of each of `names` with each of `others`, on the default encoder's scale.

    Some encoders put unrelated names at 0.1 and others at 0.8, so no threshold suits them all.
    """
    references = [name for pair in PARAPHRASES for name in pair]
    vectors = embed([text.lower() for text in [*references, *names, *others]])
    known, asked, compared = np.split(vectors, [len(references), len(references) + len(names)])
    cosines = known[::2] @ known[1::2].T
    unrelated = cosines[~np.eye(len(cosines), dtype=bool)].mean()
    # An encoder that sees little in paraphrases must not make all names alike.
    paraphrased = max(cosines.diagonal().mean(), (unrelated + 1) / 2, PARAPHRASED)
    return np.interp(
        asked @ compared.T, [-1, unrelated, paraphrased, 1], [-1, UNRELATED, PARAPHRASED, 1]
    )
