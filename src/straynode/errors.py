"""Failures that the user can put right. They are shown as one line, with no traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class StraynodeError(Exception):
    """The message names the cause and, where there is one, the fix."""


class InputError(StraynodeError):
    """A file, a setting or an argument is wrong."""


def suggestion(name: str, valid: Iterable[str]) -> str:
    """The end of a message about a misspelt name; empty if nothing valid is like it."""
    spellings = {other.casefold(): other for other in valid}
    nearest = get_close_matches(name.casefold(), spellings, 1)
    return f"; did you mean {spellings[nearest[0]]!r}?" if nearest else ""


@contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
    except (StraynodeError, OSError) as error:
        raise SystemExit(f"straynode: {error}") from None
