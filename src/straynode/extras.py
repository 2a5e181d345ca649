"""The libraries that a plain install leaves out, and the extra that brings each."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from straynode.errors import InputError

# As in pyproject.toml. Each extra includes those before it.
EXTRAS = {
    "torch": ("torch", "transformers"),
    "local-llm": ("xgrammar",),
    "research": ("peft", "hnswlib", "gensim", "dgl"),
}
EXTRA_OF = {library: extra for extra, libraries in EXTRAS.items() for library in libraries}
LOCAL_LLM = (*EXTRAS["torch"], *EXTRAS["local-llm"])
LIMITS = {
    "gensim": "; it has gensim only up to Python 3.13",
    "dgl": "; it has dgl only under Python 3.11, and not on Windows",
}


def missing(libraries: Iterable[str] = EXTRA_OF) -> list[str]:
    """Those of `libraries` that an extra would install, in the extras' order."""
    wanted = set(libraries)
    return [name for name in EXTRA_OF if name in wanted and find_spec(name) is None]


def require(purpose: str, *libraries: str) -> None:
    if absent := missing(libraries):
        raise _lacking(purpose, absent)


@contextmanager
def naming_the_extra(purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if (library := (error.name or "").partition(".")[0]) in EXTRA_OF:
            raise _lacking(purpose, [library]) from error
        raise


def _lacking(purpose: str, libraries: list[str]) -> InputError:
    extra, limits = EXTRA_OF[libraries[-1]], "".join(LIMITS.get(name, "") for name in libraries)
    return InputError(
        f"{purpose} needs {', '.join(libraries)}: install straynode's `{extra}` extra, "
        f"with `pip install '.[{extra}]'` in a clone{limits}"
    )
