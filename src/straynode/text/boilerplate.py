"""Decides which of a corpus's repeats are boilerplate. It reads no label.

Boilerplate stands apart from the sentences around it, wraps free text, and says nothing about
what that text is about. Copies, templated messages and stock phrases each fail one of those.
"""

import re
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
SAME_TOPIC_SHORT, SAME_TOPIC, SAME_TOPIC_WIDESPREAD = 0.02, 0.06, 0.15
EXAMINED = 40
_INITIALS = re.compile(r"[a-z]( [a-z])+")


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
        places = places[np.diff(corpus.text_of[places], prepend=-1) != 0]  # one in each text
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
        if corpus.taken[finding.repeat.starts].mean() >= MOSTLY or _is_vocabulary(corpus, finding):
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
        signed = (step < 0) & corpus.capitals[edge - 1] & ends[:, 1:].any(axis=1)
        if signed.mean() >= AGREEMENT and repeat.length >= LONG:
            ends[signed, 0] = False
        name = ends[:, 0].mean() < MOSTLY and ends.any(axis=1).mean() >= AGREEMENT
        if not (name or (ends[:, 0] | capital).mean() >= MOSTLY or repeat.length >= PARAGRAPH):
            return None
        edges.append(edge + name * step * ends.argmax(axis=1))
        names.append(bool(name))
    texts = corpus.text_of[repeat.starts]
    if all(names) and repeat.length < LONG:
        return None
    return Finding(
        repeat, (names[0], names[1]), edges[0], edges[1], texts, len(texts) / len(corpus)
    )


def _is_placed(corpus: Corpus, finding: Finding) -> bool:
    """On lines of its own, at an edge of its texts, or widespread."""
    starts, stops = finding.starts, finding.stops
    firsts, lasts = corpus.gaps[finding.texts] + 1, corpus.gaps[finding.texts + 1]
    own_lines = (corpus.lines[starts] & corpus.lines[stops]).mean() >= MOSTLY
    if own_lines:
        return True
    words = np.median(stops - starts)
    negligible = words < min(LONG, NEGLIGIBLE * np.median(lasts - firsts))
    if finding.share >= WIDESPREAD and not negligible:
        return True
    if negligible and words == 1:
        return False
    beyond = []
    for start, stop in finding.examined:
        text = _text_at(corpus, start)
        sides = corpus.taken[text.start : start], corpus.taken[stop : text.stop]
        beyond.append(min(np.count_nonzero(~side) for side in sides))
    slot = SLOT if finding.repeat.length >= LONG else 0
    return bool(np.mean(np.array(beyond) <= slot) >= MOSTLY)


def _is_vocabulary(corpus: Corpus, finding: Finding) -> bool:
    """A few words, such as a tag before a title, that are mostly used in other sentences.

    So are initials such as "U.S.", whose full stops only make them look like a clause.
    """
    repeat = finding.repeat
    if _INITIALS.fullmatch(_passage(corpus, finding).pieces[0]) and repeat.length < LONG:
        return True
    if repeat.length >= LONG or finding.share >= (WIDESPREAD if repeat.length == 1 else COMMON):
        return False
    words = corpus.words[_places(*repeat.spans[0].T)]
    return bool(corpus.frequency[words].min() > 2 * len(finding.texts))


def _wraps_any_topic(corpus: Corpus, finding: Finding) -> bool:
    # What nearly every text has tells none apart, even if the rest of them is from templates.
    shared = (MOSTLY if finding.share >= AGREEMENT else SHARED_BY) * len(finding.texts)
    examined = finding.examined
    own = _free_texts(corpus, shared, examined)
    if len(own) < max(LEAST_REPEATS - 1, WITH_FREE_TEXT * len(examined)):
        return False
    others = _free_texts(corpus, shared, [(at + 1, at + 1) for at in corpus.gaps[:-1][:EXAMINED]])

    def excess(part: int) -> float:
        ours, usual = (
            _mean_cosine(corpus, [text[part] for text in texts]) for texts in (own, others)
        )
        return ours - usual

    limit = SAME_TOPIC_WIDESPREAD if finding.share >= WIDESPREAD else SAME_TOPIC
    # A tag is held to more, but by the longest run alone, which leaves out a sender's details.
    return excess(0) < limit and (finding.repeat.length >= LONG or excess(1) < SAME_TOPIC_SHORT)


def _free_texts(
    corpus: Corpus, shared: float, spans: list[tuple[int, int]]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each span with free text around it: all those words, and those of their longest run."""
    found = []
    for start, stop in spans:
        text = _text_at(corpus, start)
        free = ~corpus.taken[text] & (corpus.repeated[text] < shared)
        free[start - text.start : stop - text.start] = False
        length = _longest_run(free)
        first = text.start + free.tobytes().find(b"\1" * length)
        ends = [first, first + length]
        # Edits to copies leave runs of unshared words too, but in the middle of sentences.
        if length >= FREE_WORDS and (corpus.opens[ends].any() or {start, stop} & set(ends)):
            run = corpus.words[first : first + length]
            found.append((np.unique(corpus.words[text][free]), np.unique(run)))
    return found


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
