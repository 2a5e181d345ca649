"""Chooses an encoder that reads the texts' language."""

import heapq
import zlib
from collections.abc import Iterable
from functools import cache
from typing import Any

from straynode.encode.spec import EncoderSpec

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SAMPLED_TEXTS, SAMPLED_CHARACTERS = 1000, 600
# The log-likelihood by which another language must beat English. Short titles, names and code
# often lean to some other language, but seldom by this much.
CLEAR_LEAD = 10
# The multilingual encoder draws level at a share near 5%, and English texts can seem 3% foreign.
FOREIGN_SHARE = 0.07
# At that share, so many English texts in a row have a chance of one in two million.
ENOUGH_IF_NONE = 200
ENGLISH, NO_LANGUAGE = "en", "zxx"


def choose_encoder(texts: Iterable[str]) -> tuple[EncoderSpec, str | None]:
    """The encoder for these texts, and a sentence that says why if it is not the default."""
    share = foreign_share(texts)
    if share < FOREIGN_SHARE:
        return EncoderSpec(), None
    reason = f"About {share:.0%} of the texts are not in English, so the encoder is {MULTILINGUAL}."
    return EncoderSpec(model=MULTILINGUAL), reason


def foreign_share(texts: Iterable[str]) -> float:
    """The share of distinct texts that are clearly not in English, whatever their order."""
    beginnings = {text[:SAMPLED_CHARACTERS].encode(errors="replace") for text in texts}
    sample = heapq.nsmallest(SAMPLED_TEXTS, beginnings, key=lambda text: (zlib.crc32(text), text))
    rankings = (_identifier().rank(text) for text in sample if any(map(str.isalpha, text.decode())))
    foreign: list[bool] = []
    for ranking in rankings:
        if ranking[0][0] != NO_LANGUAGE:
            foreign.append(ranking[0][1] - dict(ranking)[ENGLISH] > CLEAR_LEAD)
        if len(foreign) == ENOUGH_IF_NONE and not any(foreign):
            break
    return sum(foreign) / max(1, len(foreign))


@cache
def _identifier() -> Any:
    """Our own, as a program may have narrowed the languages of the library's shared one."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
