"""A passage of boilerplate, and how it is found in one text and cut out of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from straynode.text.tokens import Tokens

# All in words. Less than LONG may be part of any sentence, and must stand alone to be cut.
LONG = 8
# A passage is matched in chunks, so that one which was cut short or edited is still found.
CHUNK = 4
SLOT, NAME, CONTACT_DETAILS = 5, 3, 20
# From this length, a capital shows where a passage meets text that has no punctuation.
CAPITAL_DELIMITS = 3
# What is left of the rules, bullets and brackets around a passage.
_RULES = " \t\r\n-=_*>|~\u2014"
_OPENERS = "[(\u3010"

Edges = dict[int, set[int]]


@dataclass(frozen=True)
class Passage:
    """`pieces` are its fixed words, with a slot between one piece and the next.

    Each pair is for its two sides: whether a name completes its clause there, as after "Dear",
    and whether what lies between it and the next passage or the text's edge is a field's value.
    """

    shown: str
    pieces: list[str]
    names: tuple[bool, bool]
    fields: tuple[bool, bool]


@dataclass
class Match:
    """Of the passage `number`, over the words from `start` to before `stop`."""

    number: int
    start: int
    stop: int
    chunk: int
    matched: int


def is_field(words: int, clauses: int) -> bool:
    """A short value, or a few of them such as a name, a job title and a firm."""
    return words <= SLOT or words <= min(CONTACT_DETAILS, NAME * clauses)


class Matcher:
    def __init__(self, passages: list[Passage]) -> None:
        self._passages = passages
        self._lengths = [len(" ".join(passage.pieces).split()) for passage in passages]
        # A trie of words. The key "" holds the chunks that end there, as (passage, place in it).
        self._trie: dict[str, Any] = {}
        # The chunks' first words, by their number. A text that has none of these needs no search.
        self._openings: dict[int, set[tuple[str, ...]]] = {}
        for number, passage in enumerate(passages):
            for place, chunk in enumerate(dict.fromkeys(map(tuple, _chunks(passage)))):
                node = self._trie
                for word in chunk:
                    node = node.setdefault(word, {})
                node.setdefault("", []).append((number, place))
                self._openings.setdefault(len(chunk[:CHUNK]), set()).add(chunk[:CHUNK])

    def remove(self, text: str) -> tuple[str, set[int]]:
        """What is left, and the passages that were cut. Nothing may be left."""
        if not self._passages:
            return text, set()
        tokens = Tokens(text)
        matches = self._matches(tokens)
        if not matches:
            return text, set()
        parts = (
            part.rstrip(_RULES + _OPENERS).lstrip(_RULES) for part in self._between(tokens, matches)
        )
        rest = "\n".join(part for part in parts if any(map(str.isalnum, part)))
        cut = {match.number for match in matches}
        if any(map(str.isalpha, rest)):
            return rest, cut
        return ("", cut) if self._says_nothing(tokens, cut) else (text, set())

    def _says_nothing(self, tokens: Tokens, cut: set[int]) -> bool:
        """Whether all words but names are the passages'. A brief message can pass for a field."""
        fixed = set(" ".join(piece for at in cut for piece in self._passages[at].pieces).split())
        return all(
            word in fixed or tokens.text[start].isupper()
            for word, start in zip(tokens.words, tokens.starts, strict=False)
        )

    def _matches(self, tokens: Tokens) -> list[Match]:
        shifted = [tokens.words[at:] for at in range(CHUNK)]
        if all(
            some.isdisjoint(zip(*shifted[:length], strict=False))
            for length, some in self._openings.items()
        ):
            return []
        chains = self._chains(tokens.words)
        found = [chain for chain in chains if chain.matched >= LONG]
        short = [c for c in chains if self._lengths[c.number] <= c.matched < LONG]
        # Where a long passage is met, going backwards and going forwards.
        edges = {-1: {match.stop for match in found}, 1: {match.start for match in found}}
        found += [match for match in short if self._stands_alone(tokens, match, edges)]
        for match in found:
            before, after = self._passages[match.number].names
            if before:
                match.start = _clause_edge(tokens, match.start, -1, edges)
            if after:
                match.stop = _clause_edge(tokens, match.stop, 1, edges)
        return sorted(found, key=lambda match: (match.start, -match.stop))

    def _chains(self, words: list[str]) -> list[Match]:
        """Runs of one passage's chunks, in their order and with no more than a slot between."""
        chains: list[Match] = []
        recent: dict[int, list[Match]] = {}
        trie, size = self._trie, len(words)
        for start in [at for at, word in enumerate(words) if word in trie]:
            node, stop = trie[words[start]], start + 1
            while node:
                for number, place in node.get("", ()):
                    near = [c for c in recent.get(number, ()) if start - c.stop <= CHUNK + SLOT]
                    recent[number] = near
                    for chain in near:
                        skipped = min(place - chain.chunk - 1, 1)
                        if skipped >= 0 and 0 <= start - chain.stop <= SLOT + CHUNK * skipped:
                            chain.stop, chain.chunk = stop, place
                            chain.matched += stop - start
                            break
                    else:
                        near.append(Match(number, start, stop, place, stop - start))
                        chains.append(near[-1])
                node = node.get(words[stop]) if stop < size else None
                stop += 1
        return chains

    def _stands_alone(self, tokens: Tokens, match: Match, edges: Edges) -> bool:
        passage = self._passages[match.number]
        signs_off = passage.fields[1] and _is_field(tokens, match.stop, len(tokens.words))
        for edge, step, name in zip((match.start, match.stop), (-1, 1), passage.names, strict=True):
            edge = _clause_edge(tokens, edge, step, edges) if name else edge
            by_capital = match.matched >= CAPITAL_DELIMITS or (signs_off and step < 0)
            if not (
                edge in edges[step]
                or tokens.opens_clause(edge)
                or (by_capital and tokens.is_capital(edge))
            ):
                return False
        return True

    def _between(self, tokens: Tokens, matches: list[Match]) -> Iterator[str]:
        """The stretches of text around the matches, but for the values of their fields."""
        size, done, field = len(tokens.words), 0, False
        for match in [*matches, None]:
            start, stop = (match.start, match.stop) if match else (size, size + 1)
            before, after = self._passages[match.number].fields if match else (False, False)
            if start >= done and not ((field or before) and _is_field(tokens, done, start)):
                breaks = tokens.breaks_before(done) if done else [0]
                low = breaks[-1] if breaks and start > done else tokens.end(done - 1)
                high = tokens.starts[start]
                line = (
                    tokens.text.rfind("\n", max(low, tokens.end(start - 1)), high) if match else -1
                )
                yield tokens.text[low : line if line >= 0 else high]
            if stop > done:
                done, field = stop, after


def _chunks(passage: Passage) -> Iterator[list[str]]:
    for piece in passage.pieces:
        words = piece.split()
        starts = range(0, max(1, len(words) - CHUNK + 1), CHUNK)
        yield from (words[at : at + CHUNK] for at in starts[:-1])
        yield words[starts[-1] :]


def _clause_edge(tokens: Tokens, edge: int, step: int, edges: Edges) -> int:
    """Past the name that ends the clause, or `edge` if the clause goes on for longer."""
    # A name may also have a clause of its own, above a disclaimer.
    signed = step < 0 < edge and tokens.is_capital(edge - 1)
    for at in range(edge - signed, edge + step * (NAME + 1), step):
        if at in edges[step] or tokens.opens_clause(at):
            return at
    return edge


def _is_field(tokens: Tokens, start: int, stop: int) -> bool:
    near = range(start + 1, min(stop, start + CONTACT_DETAILS))
    return is_field(stop - start, 1 + sum(map(tokens.opens_clause, near)))
