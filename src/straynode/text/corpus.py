"""A sample of texts as one array of words, and the repeats in it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from straynode.text.passages import NAME, SLOT
from straynode.text.terms import shuffled
from straynode.text.tokens import BREAK, Tokens

SAMPLED_WORDS, SAMPLED_TEXTS, LEAST_TEXTS = 600_000, 20_000, 300
# Of a longer text, half as many characters are read from each end.
CHARACTERS_READ = 16_000
# No passage is learned from fewer distinct texts.
LEAST_REPEATS = 5
SHINGLE = 6
# Free text repeats three words far more readily than a shingle or a whole clause.
TRIPLE_WEIGHT = 1 / 4
# A repeat grows while this share of its occurrences go on alike.
AGREEMENT = 0.9
GAP = 0
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Repeat:
    """`spans[i, j]` is the start and stop of the j-th fixed piece in the i-th occurrence."""

    spans: np.ndarray

    @property
    def starts(self) -> np.ndarray:
        return self.spans[:, 0, 0]

    @property
    def stops(self) -> np.ndarray:
        return self.spans[:, -1, 1]

    @property
    def length(self) -> int:
        return int(np.diff(self.spans[0]).sum())


class Corpus:
    """`words` are numbers, with a `GAP` around each text. Texts with the same words count once.

    `opens`, `lines` and `capitals` say which words start a clause, a line and with a capital.
    `taken` marks the gaps, and what has been found to be boilerplate.
    """

    def __init__(self, texts: list[str]) -> None:
        self.texts = _sample(texts)
        numbers: dict[str, int] = {"": GAP}
        words, capitals = [GAP], [False]
        breaks: list[int] = []
        lines: list[int] = []
        for tokens in self.texts:
            first, text, starts = len(words), tokens.text, tokens.starts
            words += [numbers.setdefault(word, len(numbers)) for word in tokens.words] + [GAP]
            capitals += [not text[at].islower() for at in starts[:-1]] + [False]
            ends = [found.end() for found in BREAK.finditer(text)]
            places = first + np.searchsorted(starts, ends)
            breaks += places.tolist()
            lines += (
                places[[text[end - 1] == "\n" for end in ends]].tolist() if "\n" in text else []
            )
        self.words, self.capitals = np.array(words), np.array(capitals)
        self.taken = self.words == GAP
        self.gaps = np.flatnonzero(self.taken)
        self.text_of = np.cumsum(self.taken) - 1
        self.opens = self.taken | np.roll(self.taken, 1)
        self.lines = self.opens.copy()
        self.opens[breaks] = self.lines[lines] = True
        self.frequency = self._frequency(self.words)

    def __len__(self) -> int:
        return len(self.texts)

    def seeds(self, common: float) -> list[tuple[np.ndarray, int]]:
        """Places and length of what a passage may grow from, the most widespread first.

        Those are repeated shingles and clauses, and first words and triples in `common` texts.
        Sets `repeated`: for each word, the most texts that share one of those over it.
        """
        found, self.repeated = [], np.zeros(len(self.words))
        keys = np.zeros(len(self.words), np.uint64)
        whole, unbroken = np.ones(len(keys), bool), self.opens.copy()
        for length in range(1, SHINGLE + 1):
            following = np.roll(self.words, 1 - length)
            keys = (keys + following.astype(np.uint64)) * _MIX
            whole &= following != GAP
            closed = np.roll(self.opens, -length)
            kinds = [(whole & unbroken & closed, float(LEAST_REPEATS), 1.0)]
            unbroken &= ~closed
            if length == 1:
                kinds.append((whole & (np.roll(self.words, 1) == GAP), common, 0))
            if length == NAME:
                kinds.append((whole, common, TRIPLE_WEIGHT))
            if length == SHINGLE:
                kinds.append((whole, LEAST_REPEATS, 1))
            for eligible, least, weight in kinds:
                for places, count in self._groups(keys, np.flatnonzero(eligible), least):
                    found.append((count, length, places))
                    covered = places[:, None] + np.arange(length)
                    self.repeated[covered] = np.maximum(self.repeated[covered], weight * count)
        found.sort(key=lambda seed: (-seed[0], -seed[1], seed[2][0]))
        return [(places, length) for _, length, places in found]

    def grow(self, places: np.ndarray, length: int) -> Repeat:
        """Both ways, word by word and over slots, for as long as the occurrences agree."""
        spans = np.stack([places, places + length], axis=1)[:, None]
        least = max(LEAST_REPEATS, AGREEMENT**2 * len(places))
        for step, side in ((1, -1), (-1, 0)):
            while True:
                ahead = spans[:, side, side] + min(step, 0)
                agree = self._next_word(ahead)
                if agree.sum() >= max(least, AGREEMENT * len(spans)):
                    spans = spans[agree]
                    spans[:, side, side] += step
                    continue
                skipped = self._next_pair(ahead, step)
                agree = skipped >= 0
                if agree.sum() < max(least, AGREEMENT * len(spans)) or np.median(skipped) > NAME:
                    break
                edge = (spans[:, side, side] + step * skipped)[agree]
                piece = np.stack([edge, edge + 2 * step][::step], axis=1)[:, None]
                spans = np.concatenate([spans[agree], piece][::step], axis=1)
        return Repeat(spans)

    def _next_word(self, places: np.ndarray) -> np.ndarray:
        """Where the word is the one that most of `places` have, if most have the same."""
        words = np.where(self.taken[places], GAP, self.words[places])
        return (words == np.sort(words)[len(words) // 2]) & (words != GAP)

    def _next_pair(self, places: np.ndarray, step: int) -> np.ndarray:
        """How many words lie before the commonest pair of words within a slot's reach, or -1."""
        window = np.clip(places[:, None] + step * np.arange(SLOT + 2), 0, len(self.words) - 1)
        usable = ~np.logical_or.accumulate(self.taken[window], axis=1)[:, 1:]
        pairs = np.where(usable, self.words[window[:, :-1]] << 32 | self.words[window[:, 1:]], GAP)
        values, counts = np.unique(pairs[usable], return_counts=True)
        if counts.max(initial=0) < AGREEMENT * len(places):
            return np.full(len(places), -1)
        hits = [pairs == value for value in values[counts >= AGREEMENT * len(places)]]
        nearest = min(hits, key=lambda hit: np.where(hit.any(1), hit.argmax(1), 9 * SLOT).sum())
        return np.where(nearest.any(axis=1), nearest.argmax(axis=1), -1)

    def _groups(
        self, keys: np.ndarray, places: np.ndarray, least: float
    ) -> Iterator[tuple[np.ndarray, int]]:
        """The places of each key that `least` texts have, and the number of those texts."""
        places = places[np.argsort(keys[places], kind="stable")]
        if not len(places):
            return
        new_key = np.append(True, keys[places[1:]] != keys[places[:-1]])
        new_text = new_key | (np.diff(self.text_of[places], prepend=-1) != 0)
        bounds = np.append(np.flatnonzero(new_key), len(places))
        counts = np.add.reduceat(new_text.astype(int), bounds[:-1])
        for at in np.flatnonzero(counts >= least):
            yield places[bounds[at] : bounds[at + 1]], int(counts[at])

    def _frequency(self, words: np.ndarray) -> np.ndarray:
        """For each word, the number of texts that have it."""
        pairs = np.sort(words << 32 | self.text_of)
        return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] >> 32)


def _sample(texts: list[str]) -> list[Tokens]:
    distinct: dict[str, Tokens] = {}
    size, half = 0, CHARACTERS_READ // 2
    for text in shuffled(texts)[:SAMPLED_TEXTS]:
        if size > SAMPLED_WORDS and len(distinct) >= LEAST_TEXTS:
            break
        tokens = Tokens(text if len(text) <= CHARACTERS_READ else f"{text[:half]}\n{text[-half:]}")
        if tokens.words and distinct.setdefault(" ".join(tokens.words), tokens) is tokens:
            size += len(tokens.words)
    return list(distinct.values())
