"""Words in any script, and the terms that set a group of texts apart."""

import math
import unicodedata
import zlib
from collections import Counter
from functools import cache

import regex
from icu4py.breakers import WordBreaker

KEY_TERMS = 8
TEXTS_PER_GROUP, BACKGROUND_TEXTS, CHARACTERS_READ = 200, 2000, 1000
LONGEST_TERM = 30
# A language's function words are dropped from a group if this share of its texts is in it.
LANGUAGE_SHARE = 0.15

# The scripts that are written without spaces, as the inside of a character class.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(r"\w+(?:'\w+)*(?:(?:\+\+|#)(?!\w))?")
_UNSPACED_RUN = regex.compile(f"[{UNSPACED}]+")
ADDRESS = regex.compile(r"https?://[!-~]+|[\w.+-]{1,64}@\w[\w.-]+", regex.ASCII)
_CLITIC = regex.compile(r"^(?:[cdjlmnst]|\w*qu|\w{1,2}ll|un)'(?=\w\w\w)|'(?:s|re|ve|ll|d|m)$")
# Short runs of hiragana are inflections, which the dictionary cuts from their stems.
_NO_TERM = regex.compile(r"[\d_].*|.*n't|\p{Hiragana}{1,3}|.")
_LATIN = regex.compile(r"\p{Latin}")
_HAN = regex.compile(r"\p{Han}")


def words(text: str) -> list[str]:
    """In lower case and in order."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2019", "'")
    return _WORD.findall(spaced(text).lower())


def spaced(text: str) -> str:
    """With spaces between the words of scripts that have none, by ICU's dictionaries."""
    if text.isascii():
        return text
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(WordBreaker(run[0], 'und'))} ", text)


def key_terms(groups: list[list[str]], background: list[str]) -> list[list[str]]:
    """For each group, the terms with the largest p log(p / q), whatever the order of the texts.

    A share p of the group's distinct texts has the term, and a share q of the background's.
    """
    overall = _shares([_terms(text) for text in shuffled(background)[:BACKGROUND_TEXTS]])
    floor = 1 / max(1, min(len(set(background)), BACKGROUND_TEXTS))
    found = []
    for group in groups:
        texts = [_terms(text) for text in shuffled(group)[:TEXTS_PER_GROUP]]
        dropped = _function_words(texts)
        gains = {
            term: share * math.log((share + floor) / (overall.get(term, 0) + floor))
            for term, share in _shares(texts).items()
            if term not in dropped
        }
        best = sorted(gains, key=lambda term: (-gains[term], term))[:KEY_TERMS]
        found.append([term for term in best if gains[term] > 1e-6])
    return found


def shuffled(texts: list[str]) -> list[str]:
    """The distinct texts, in an arbitrary order that depends on nothing but what they say."""
    return sorted(set(texts), key=lambda text: (zlib.crc32(text.encode(errors="replace")), text))


def _shares(texts: list[set[str]]) -> dict[str, float]:
    counts = Counter(term for terms in texts for term in terms)
    return {term: count / len(texts) for term, count in counts.items()}


def _terms(text: str) -> set[str]:
    """The words that could name a group. Two Han characters that ICU leaves single are one."""
    found = words(ADDRESS.sub(" ", text[:CHARACTERS_READ]))
    if len(text) > CHARACTERS_READ:
        found = found[:-1]  # it may be cut
    terms = {_CLITIC.sub("", word) if "'" in word else word for word in found}
    if not text.isascii():
        never, single = _never_terms(), ""
        for word in found:
            alone = _HAN.fullmatch(word) and word not in never
            if alone and single and single + word in text:
                terms.add(single + word)
                single = ""
            else:
                single = word if alone else ""
    return {term for term in terms if len(term) <= LONGEST_TERM and not _NO_TERM.fullmatch(term)}


def _function_words(texts: list[set[str]]) -> frozenset[str]:
    """Lists in Latin script hold English words, such as "car": each needs texts in its language."""
    lists, votes = _stop_lists(), Counter[str]()
    for terms in texts:
        hits = {language: len(terms & listed) for language, listed in lists.items()}
        language = max(hits, key=lambda name: (hits[name], name == "en"))
        votes[language] += hits[language] >= 2
    spoken = [name for name in votes if name != "en" and votes[name] >= LANGUAGE_SHARE * len(texts)]
    return _never_terms().union(*(lists[language] for language in spoken))


@cache
def _stop_lists() -> dict[str, frozenset[str]]:
    import stopwordsiso

    return {name: frozenset(stopwordsiso.stopwords(name)) for name in sorted(stopwordsiso.langs())}


@cache
def _never_terms() -> frozenset[str]:
    """English has scikit-learn's list, since the other one has words such as "computer"."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    lists = _stop_lists()
    negations = {word.replace("'", "") for word in lists["en"] if word.endswith("n't")}
    other_scripts = {word for listed in lists.values() for word in listed if not _LATIN.match(word)}
    missing = {"did", "does", "doing", "having", "im", "ive", "just", "let"}
    topical = {"bill", "fire", "interest", "mill", "system"}
    return (ENGLISH_STOP_WORDS - topical).union(negations, missing, other_scripts)
