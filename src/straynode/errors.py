"""Failures that the user can put right. They are shown as one line, with no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class StraynodeError(Exception):
    """The message names the cause and, where there is one, the fix."""


class InputError(StraynodeError):
    """A file, a setting or an argument is wrong."""


@contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
    except (StraynodeError, OSError) as error:
        raise SystemExit(f"straynode: {error}") from None
