"""The bar that shows how long embedding will take, which encoders advance batch by batch."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

FEWEST_TEXTS = 16
SECONDS_BETWEEN = 2
# Until then, the time spent on tokenizing would inflate the estimate.
FIRST_SHARE = 0.02
FORMAT = "Embedding: {percentage:3.0f}%|{bar:20}| {n:,.0f} of {total:,} texts, {remaining} left"

_bar: ContextVar[Any] = ContextVar("bar", default=None)


@contextmanager
def progress_bar(total: int) -> Iterator[None]:
    """It appears on standard error once the work has taken a while."""
    if total < FEWEST_TEXTS:
        yield
        return
    from straynode.progress import ProgressBar

    timing = {"delay": SECONDS_BETWEEN, "mininterval": SECONDS_BETWEEN, "miniters": 0}
    with ProgressBar(total=total, bar_format=FORMAT, smoothing=0, **timing) as bar:
        outer = _bar.set(bar)
        try:
            yield
        finally:
            _bar.reset(outer)


def reach(done: int) -> None:
    if (bar := _bar.get()) is not None:
        bar.update(done - bar.n)


def counted(batches: Iterable[list[int]], tokens: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Each batch of rows counts by its tokens, as long texts come first and take longest."""
    bar, total, done = _bar.get(), sum(map(len, tokens)), 0
    start = 0 if bar is None else bar.n
    for batch in batches:
        yield batch
        done += sum(len(tokens[row]) for row in batch)
        if done >= FIRST_SHARE * total:
            reach(start + len(tokens) * done // total)
