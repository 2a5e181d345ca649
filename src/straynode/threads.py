"""Shares the cores between numpy's BLAS and work that is cut into parts."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from operator import call
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Part = TypeVar("Part")
Result = TypeVar("Result")


class _Limit:
    """BLAS has one setting a process, so the first thread in sets it and the last lifts it."""

    def __init__(self) -> None:
        self._lock, self._lifting, self._holders, self._allowed = Lock(), ExitStack(), 0, 1

    @contextmanager
    def __call__(self) -> Iterator[int]:
        """Yields how many threads BLAS is otherwise allowed."""
        with self._lock:
            if not self._holders:
                counts = [library.num_threads for library in _blas().lib_controllers]
                self._allowed = max(counts, default=1)
                self._lifting.enter_context(_blas().limit(limits=1))
            self._holders += 1
        try:
            yield self._allowed
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._lifting.close()


one_blas_thread = _Limit()


def in_parallel(work: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """On as many threads as BLAS may use, which then also share the steps between its products."""
    if len(parts) < 2:
        return list(map(work, parts))
    with one_blas_thread() as threads:
        if threads == 1:
            return list(map(work, parts))
        pool = ThreadPoolExecutor(threads)
        try:
            return list(pool.map(work, parts))
        finally:
            pool.shutdown(cancel_futures=True)


def side_by_side(*jobs: Callable[[], Any]) -> list[Any]:
    return in_parallel(call, jobs)


def blocks(count: int, size: int) -> list[slice]:
    """There is one even for no rows, so that a result gets its shape."""
    return [slice(start, min(count, start + size)) for start in range(0, max(count, 1), size)]


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (it brings a BLAS of its own)

    return ThreadpoolController().select(user_api="blas")
