"""Decides which of a corpus's repeats are boilerplate. It reads no label.

Boilerplate stands apart from the sentences around it, wraps free text, and says nothing about
what that text is about. Copies, templated messages and stock phrases each fail one of those.
"""

from dataclasses import dataclass

import numpy as np

from straynode.text.corpus import AGREEMENT, GAP, LEAST_REPEATS, Corpus, Repeat
from straynode.text.passages import CAPITAL_DELIMITS, LONG, NAME, SLOT, Passage, is_field

# Shares of the distinct texts. A passage in WIDESPREAD of them may lie anywhere in a text.
COMMON, WIDESPREAD = 0.02, 0.1
# A rarer passage is cut only if such passages are in this share of the texts between them.
RARE_TOGETHER = 0.15
# Unless it has this many words and is in this many texts, which is no coincidence.
PARAGRAPH, PARAGRAPH_REPEATS = 20, 10
# A few words inside a line are left where they are less than this share of their text.
NEGLIGIBLE = 0.04
# Free text has this many words in a row that are not shared by an eighth of a passage's texts.
FREE_WORDS, SHARED_BY = 4, 1 / 8
WITH_FREE_TEXT, MOSTLY = 0.4, 0.8
# How far the mean cosine between a passage's texts may exceed that between any texts.
SAME_TOPIC, SAME_TOPIC_WIDESPREAD = 0.06, 0.15
EXAMINED = 40


@dataclass(frozen=True)
class Finding:
    """`starts` and `stops` take in the names that complete its clause."""

    repeat: Repeat
    names: tuple[bool, bool]
    starts: np.ndarray
    stops: np.ndarray
    texts: np.ndarray
    share: float

    @property
    def rare(self) -> bool:
        paragraph = self.repeat.length >= PARAGRAPH and len(self.texts) >= PARAGRAPH_REPEATS
        return self.share < COMMON and not paragraph

    @property
    def examined(self) -> list[tuple[int, int]]:
        step = -(-len(self.starts) // EXAMINED)
        return list(zip(self.starts[::step].tolist(), self.stops[::step].tolist(), strict=True))


def learn_passages(texts: list[str]) -> list[Passage]:
    """The most widespread first. Neither the order of `texts` nor copies among them matter."""
    corpus = Corpus(texts)
    found = _find(corpus)
    rare = [finding.texts for finding in found if finding.rare]
    if rare and len(np.unique(np.concatenate(rare))) < RARE_TOGETHER * len(corpus):
        found = [finding for finding in found if not finding.rare]
    corpus.taken = corpus.words == GAP
    for finding in found:
        _take(corpus, finding)
    return [_passage(corpus, finding) for finding in found]


def _find(corpus: Corpus) -> list[Finding]:
    found: list[Finding] = []
    inner: list[Finding] = []
    tried = np.zeros(len(corpus.words), int)
    for places, length in corpus.seeds(max(LEAST_REPEATS, COMMON * len(corpus))):
        places = places[~corpus.taken[places[:, None] + np.arange(length)].any(axis=1)]
        if len(places) < LEAST_REPEATS:
            continue
        # A seed inside a repeat of about as many occurrences would grow into it again.
        earlier = np.minimum(tried[places], tried[places + length - 1])
        if ((earlier > 0) & (MOSTLY * earlier <= len(places))).mean() >= MOSTLY:
            continue
        repeat = corpus.grow(places, length)
        tried[_places(repeat.starts, repeat.stops)] = len(repeat.starts)
        if finding := _delimited(corpus, repeat):
            inner += _consider(corpus, [finding], found)
    # A passage is at the edge once those beyond it are known.
    while len(waiting := _consider(corpus, inner, found)) < len(inner):
        inner = waiting
    return found


def _consider(corpus: Corpus, findings: list[Finding], found: list[Finding]) -> list[Finding]:
    """Adds the boilerplate to `found`, and returns what lies too deep in its texts to tell."""
    inner = []
    for finding in findings:
        if corpus.taken[finding.repeat.starts].mean() >= MOSTLY:
            continue
        if not _is_placed(corpus, finding):
            inner.append(finding)
        elif _wraps_any_topic(corpus, finding):
            _take(corpus, finding)
            found.append(finding)
    return inner


def _delimited(corpus: Corpus, repeat: Repeat) -> Finding | None:
    """The repeat, if it is made of whole clauses, which a name may complete on one side."""
    edges, names = [], []
    for edge, step in ((repeat.starts, -1), (repeat.stops, 1)):
        window = np.clip(edge[:, None] + step * np.arange(NAME + 1), 0, len(corpus.words) - 1)
        ends = corpus.opens[window] | corpus.taken[window + min(step, 0)]
        capital = corpus.capitals[edge] & (repeat.length >= CAPITAL_DELIMITS)
        name = ends[:, 0].mean() < MOSTLY and ends.any(axis=1).mean() >= AGREEMENT
        if not (name or (ends[:, 0] | capital).mean() >= MOSTLY or repeat.length >= PARAGRAPH):
            return None
        edges.append(edge + name * step * ends.argmax(axis=1))
        names.append(bool(name))
    texts = np.unique(corpus.text_of[repeat.starts])
    if len(texts) < LEAST_REPEATS or (all(names) and repeat.length < LONG):
        return None
    return Finding(
        repeat, (names[0], names[1]), edges[0], edges[1], texts, len(texts) / len(corpus)
    )


def _is_placed(corpus: Corpus, finding: Finding) -> bool:
    """On lines of its own, at an edge of its texts, or widespread."""
    starts, stops = finding.starts, finding.stops
    texts = corpus.text_of[finding.repeat.starts]
    firsts, lasts = corpus.gaps[texts] + 1, corpus.gaps[texts + 1]
    own_lines = (corpus.lines[starts] & corpus.lines[stops]).mean() >= MOSTLY
    if own_lines:
        return True
    words = np.median(stops - starts)
    if words < LONG and words < NEGLIGIBLE * np.median(lasts - firsts):
        return False
    if finding.share >= WIDESPREAD:
        return True
    slot = SLOT if finding.repeat.length >= LONG else 0
    at_edge = [
        min(
            np.count_nonzero(~part)
            for part in (corpus.taken[text.start : start], corpus.taken[stop : text.stop])
        )
        <= slot
        for start, stop in finding.examined
        for text in [_text_at(corpus, start)]
    ]
    return bool(np.mean(at_edge) >= MOSTLY)


def _wraps_any_topic(corpus: Corpus, finding: Finding) -> bool:
    shared = max(LEAST_REPEATS, SHARED_BY * len(finding.texts))
    examined = finding.examined
    rests = {
        corpus.text_of[start]: _free_words(corpus, shared, start, stop) for start, stop in examined
    }
    free = [words for words in rests.values() if len(words)]
    if len(free) < max(LEAST_REPEATS - 1, WITH_FREE_TEXT * len(rests)):
        return False
    anywhere = corpus.gaps[: min(len(corpus), EXAMINED)] + 1
    others = [words for at in anywhere if len(words := _free_words(corpus, shared, at, at))]
    limit = SAME_TOPIC_WIDESPREAD if finding.share >= WIDESPREAD else SAME_TOPIC
    return _mean_cosine(corpus, free) - _mean_cosine(corpus, others) < limit


def _free_words(corpus: Corpus, shared: float, start: int, stop: int) -> np.ndarray:
    """The text's own words, outside `start:stop`; none unless some of them make a sentence."""
    text = _text_at(corpus, start)
    free = ~corpus.taken[text] & (corpus.repeated[text] < shared)
    free[start - text.start : stop - text.start] = False
    return np.unique(corpus.words[text][free & (_longest_run(free) >= FREE_WORDS)])


def _mean_cosine(corpus: Corpus, texts: list[np.ndarray]) -> float:
    """Over all pairs of texts, as sets of words weighted by inverse document frequency."""
    if len(texts) < 2:
        return 0
    weights = [np.log((1 + len(corpus)) / corpus.frequency[words]) for words in texts]
    units = np.concatenate([weight / np.linalg.norm(weight) for weight in weights])
    total = np.bincount(np.concatenate(texts), units)
    return float(total @ total - len(texts)) / (len(texts) * (len(texts) - 1))


def _passage(corpus: Corpus, finding: Finding) -> Passage:
    first = finding.repeat.spans[0]
    text = corpus.text_of[first[0, 0]]
    tokens, spans = corpus.texts[text], (first - corpus.gaps[text] - 1).tolist()
    shown = [tokens.text[tokens.starts[start] : tokens.end(stop - 1)] for start, stop in spans]
    before, after = ("… " * finding.names[0], " …" * finding.names[1])
    return Passage(
        shown=" ".join((before + " … ".join(shown) + after).split()),
        pieces=[" ".join(tokens.words[start:stop]) for start, stop in spans],
        names=finding.names,
        fields=(_has_field(corpus, finding, -1), _has_field(corpus, finding, 1)),
    )


def _has_field(corpus: Corpus, finding: Finding, step: int) -> bool:
    """Whether what lies on that side is nearly always a short value, and not the text itself."""
    fields, longest = [], []
    for start, stop in finding.examined:
        text = _text_at(corpus, start)
        side = (
            np.arange(stop, text.stop + 1) if step > 0 else np.arange(start - 1, text.start - 2, -1)
        )
        side = np.sort(side[: corpus.taken[side].argmax()])
        fields.append(is_field(len(side), 1 + int(corpus.opens[side[1:]].sum())))
        longest.append(len(side) >= _longest_run(~corpus.taken[text]))
    return bool(np.mean(fields) >= AGREEMENT and np.mean(longest) < 0.5)


def _take(corpus: Corpus, finding: Finding) -> None:
    corpus.taken[_places(finding.starts, finding.stops)] = True


def _places(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    lengths = stops - starts
    return np.repeat(stops - lengths.cumsum(), lengths) + np.arange(lengths.sum())


def _text_at(corpus: Corpus, place: int) -> slice:
    text = corpus.text_of[place]
    return slice(corpus.gaps[text] + 1, corpus.gaps[text + 1])


def _longest_run(marks: np.ndarray) -> int:
    return max(map(len, marks.tobytes().split(b"\0")))
