"""How much a hosted model is asked to think, and how many tokens it gets for that.

Models differ in whether they think unasked and in how they can be told not to, and no list of them
stays current. So both are learnt from the first answers, which cost little or nothing.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from straynode.llm.spec import DEFAULT_REASONING_TOKENS, LLMSpec

THINKING_EFFORTS = ("minimal", "low")


@dataclass(frozen=True)
class Level:
    """The effort that a call is sent with, if any, and the tokens added to its limit."""

    effort: str | None
    allowance: int


class Thinking:
    """`fallbacks` are the efforts to try in turn on a model that refuses `none`."""

    def __init__(self, spec: LLMSpec, fallbacks: Sequence[str | None]) -> None:
        self.level = Level(spec.effort, spec.reasoning_allowance)
        self._spec = spec
        self._untried = list(fallbacks) if spec.effort == "none" else []
        self._accepted: set[str | None] = set()
        self._lock = threading.Lock()

    def may_be_refused(self, effort: str | None) -> bool:
        """Whether an error may be about this effort, as no call with it has been answered."""
        return effort is not None and effort not in self._accepted

    def replace_refused(self, effort: str | None) -> bool:
        """Move on from an effort that the model refused. False if there is none left to try."""
        with self._lock:
            if effort != self.level.effort:  # another call was refused first
                return True
            if not self._untried:
                return False
            following = self._untried.pop(0)
            self.level = Level(following, self._allowance(following in THINKING_EFFORTS))
            return True

    def note_answer(self, effort: str | None, *, thought: bool) -> None:
        with self._lock:
            self._accepted.add(effort)
            if thought:
                self.level = Level(self.level.effort, self._allowance(True))

    def _allowance(self, thinks: bool) -> int:
        if thinks and self._spec.reasoning_tokens is None:
            return DEFAULT_REASONING_TOKENS
        return self._spec.reasoning_allowance
