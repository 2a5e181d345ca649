"""Generates many grammar-constrained replies at once. A finished reply's slot goes to the next."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np
import torch
import xgrammar

from straynode.llm.choices import Choice, weigh
from straynode.llm.packed import Memory, PackedModel

# For keys and values on the CPU: with it, a model of 1.7B parameters stays under 6 GB.
CPU_MEMORY_BYTES = 1_500_000_000
GPU_MEMORY_SHARE = 0.5
TOP_K = 50


@dataclass
class Row:
    key: str
    prompt: list[int]
    limit: int
    expected: int  # output tokens, to plan memory by
    grammar: xgrammar.CompiledGrammar
    temperature: float
    random: np.random.Generator
    choice: Choice | None = None
    odds: list[float] | None = None  # the log probability of each option of the choice
    output: list[int] = field(default_factory=list)
    complete: bool = False
    stored: int = 0  # tokens whose keys and values are in the slot

    def start(self, opening: Sequence[int] = ()) -> None:
        self.matcher = xgrammar.GrammarMatcher(self.grammar, terminate_without_stop_token=True)
        # A tokenizer that rewrites some character leaves the rest to the grammar.
        self.output += takewhile(self.matcher.accept_token, opening)
        self._append_forced()

    def append(self, token: int) -> None:
        self.matcher.accept_token(token)
        self.output.append(token)
        self._append_forced()

    @property
    def finished(self) -> bool:
        return self.complete or len(self.output) >= self.limit

    def take_new_tokens(self) -> list[int]:
        new = (self.prompt + self.output)[self.stored :]
        self.stored += len(new)
        return new

    def _append_forced(self) -> None:
        """Field names and punctuation are not the model's choice, so they need no step each."""
        for token in self.matcher.find_jump_forward_tokens():
            self.matcher.accept_token(token)
            self.output.append(token)
        self.complete = self.matcher.is_terminated()


class Decoder:
    def __init__(self, model: PackedModel, most_rows: int, banned: list[int]) -> None:
        self.banned = banned
        self.model = model
        self.most_rows = most_rows

    @torch.inference_mode()
    def run(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        """Yield the rows as they finish."""
        if not rows:
            return
        length = max(len(row.prompt) + row.expected for row in rows)
        slots = max(1, min(len(rows), self.most_rows, self._room() // length))
        memory = self.model.allocate(slots, length)
        # In this order a prompt shares the most with the one before, whose keys are then copied.
        waiting = deque(sorted(rows, key=lambda row: row.prompt))
        active: list[Row] = []
        prompts: list[list[int]] = [[] for _ in range(slots)]  # what each slot holds
        while waiting or active:
            if waiting and len(active) < slots:
                first, stepping = len(active), [waiting.popleft()]
                self._admit(stepping[0], first, memory, prompts)
                active += stepping
            else:
                first, stepping = 0, active
            if not stepping[0].finished:
                starts = [row.stored for row in stepping]
                tokens = [row.take_new_tokens() for row in stepping]
                logits = self.model.forward(memory, first, starts, tokens).float().cpu()
                logits[:, self.banned] = -torch.inf
                _choose(stepping, logits)
            elif not stepping[0].choice:  # the grammar left no choice, so nothing was stored
                prompts[first] = []
            if finished := [row for row in active if row.finished]:
                _retire(active, memory, prompts)
                yield finished

    def _admit(self, row: Row, slot: int, memory: Memory, prompts: list[list[int]]) -> None:
        """Start a row from the longest prefix of its prompt that any slot holds."""
        shared = [_common_length(held, row.prompt[:-1]) for held in prompts]
        row.stored = max(shared)
        if shared[slot] < row.stored:
            memory.copy(shared.index(row.stored), slot, row.stored)
        prompts[slot] = row.prompt
        row.start(self._likeliest(row, row.choice, slot, memory) if row.choice else ())

    def _likeliest(self, row: Row, choice: Choice, slot: int, memory: Memory) -> list[int]:
        """The opening of the likeliest option. What the slot holds of it is kept for the rest."""
        held = row.prompt[: row.stored]

        def logits_after(reply: list[int]) -> np.ndarray:
            nonlocal held
            tokens = row.prompt + reply
            start, held = _common_length(held, tokens[:-1]), tokens
            logits = self.model.forward(memory, slot, [start], [tokens[start:]])
            return logits[0].float().cpu().numpy()

        odds = weigh(choice.scored, logits_after)
        opening = choice.openings[odds.argmax()]
        row.odds = odds.round(4).tolist()
        row.stored = _common_length(held, row.prompt + opening[:-1])
        return opening

    def _room(self) -> int:
        """How many tokens' keys and values fit."""
        room = CPU_MEMORY_BYTES
        if self.model.model.device.type == "cuda":  # not by free memory, which varies between runs
            total = torch.cuda.get_device_properties().total_memory
            room = int((total - self.model.model.get_memory_footprint()) * GPU_MEMORY_SHARE)
        return room // self.model.bytes_a_token


def _retire(active: list[Row], memory: Memory, prompts: list[list[int]]) -> None:
    """Drop finished rows. The last rows fill the gaps, so that a step covers adjacent slots."""
    for slot in reversed(range(len(active))):
        if active[slot].finished:
            last = active.pop()
            if slot < len(active):
                memory.copy(len(active), slot, last.stored)
                active[slot], prompts[slot] = last, last.prompt


def _common_length(first: list[int], second: list[int]) -> int:
    length = min(len(first), len(second))
    return next((place for place in range(length) if first[place] != second[place]), length)


def _choose(rows: Sequence[Row], logits: torch.Tensor) -> None:
    """Give each row its next token, sampled from its own stream by the Gumbel-max trick."""
    allowed = xgrammar.allocate_token_bitmask(*logits.shape)
    for index, row in enumerate(rows):
        row.matcher.fill_next_token_bitmask(allowed, index)
    xgrammar.apply_token_bitmask_inplace(logits, allowed)
    scores, tokens = (top.numpy() for top in logits.topk(TOP_K))
    for row, score, token in zip(rows, scores, tokens, strict=True):
        row.append(int(token[np.argmax(score + row.temperature * row.random.gumbel(size=TOP_K))]))
