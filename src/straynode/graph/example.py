"""The example graph: the installed SciPy's documentation, so nothing is downloaded.

A node is a public function or class, its class is its subpackage, and its edges are the
references in its docstring.
"""

import importlib
import inspect
import re
from pathlib import Path
from typing import Any

import numpy as np

from straynode.graph.model import Graph, undirected

MODULES = {
    "clustering": ["cluster.hierarchy", "cluster.vq"],
    "file input and output": ["io", "io.wavfile", "io.arff"],
    "Fourier transforms": ["fft"],
    "image processing": ["ndimage"],
    "integration and differential equations": ["integrate"],
    "interpolation": ["interpolate"],
    "linear algebra": ["linalg"],
    "optimization": ["optimize"],
    "signal processing": ["signal", "signal.windows"],
    "sparse matrices and graphs": ["sparse", "sparse.csgraph", "sparse.linalg"],
    "spatial algorithms": ["spatial", "spatial.distance", "spatial.transform"],
    "special functions": ["special"],
    "statistics": ["stats"],
}
MAX_WORDS = 80

_PACKAGES = "|".join(sorted({part for paths in MODULES.values() for path in paths
                             for part in path.split(".")}))  # fmt: skip
# `scipy.stats.norm` and `stats.norm` become `norm`; a bare `scipy.stats` goes altogether.
_MODULE_PATH = re.compile(
    rf"\b(?:scipy\.|numpy\.|np\.)?(?:(?:{_PACKAGES})\.)+(?=\w)|\bscipy\.(?:{_PACKAGES})\b"
)
_HEADING = re.compile(r"^ *(\w[\w ]*)\n *-{3,} *$", re.MULTILINE)
_SIGNATURE = re.compile(r"\A(?:[\w.]+\((?:.*,\n)*.*\)\s*\n)+")
_DIRECTIVE = re.compile(r"^\.\. (?:legacy|deprecated|version\w+)::.*(?:\n+ +.*)*", re.MULTILINE)
# Examples, and paragraphs that SciPy pastes all over one subpackage, which would give it away.
_BOILERPLATE = re.compile(r">>>|As an instance of the|The documentation is written assuming")
_MARKUP = re.compile(r"\.\. \w+::|:\w+:(?=`)|`+~?|\[\w+\]_")
_INLINE_REFERENCE = re.compile(r"(?<!`)`~?\.?([\w.]+)`(?!`)")
_SEE_ALSO_ENTRY = re.compile(r"^(\S.*?)(?: +:(?: .*)?)?$", re.MULTILINE)


def build(folder: Path) -> Graph:
    return build_example()


def build_example() -> Graph:
    classes = sorted(MODULES)
    members = _public_members()
    ids = list(members)
    position = {name: node for node, name in enumerate(ids)}
    label_of = {path: classes.index(name) for name in classes for path in MODULES[name]}
    texts, labels, pairs = [], [], []
    for node, (full_name, docstring) in enumerate(members.items()):
        module, _, name = full_name.rpartition(".")
        opening, *rest = _HEADING.split(docstring)
        sections = dict(zip(map(str.lower, rest[0::2]), rest[1::2], strict=True))
        texts.append(f"{name}: {_plain(opening)}")
        labels.append(label_of[module])
        for reference in _references(opening, sections):
            reference = reference.removeprefix("scipy.")
            candidates = [f"{module}.{reference}", f"{module.split('.')[0]}.{reference}", reference]
            pairs += [(node, position[found]) for found in candidates if found in position][:1]
    return Graph(ids, texts, np.array(labels), classes, undirected(np.array(pairs)))


def _public_members() -> dict[str, str]:
    """Docstrings by dotted name. An alias is left out, as it would repeat a text."""
    members: dict[str, str] = {}
    seen: set[str] = set()
    for path in sorted(path for paths in MODULES.values() for path in paths):
        module = importlib.import_module(f"scipy.{path}")
        for name in sorted(module.__all__):
            member: Any = vars(module).get(name)
            if _is_documented(member) and member.__doc__ not in seen:
                seen.add(member.__doc__)
                members[f"{path}.{name}"] = inspect.cleandoc(member.__doc__)
    return members


def _is_documented(member: Any) -> bool:
    is_exception = inspect.isclass(member) and issubclass(member, BaseException)
    return callable(member) and not is_exception and bool(member.__doc__)


def _plain(opening: str) -> str:
    """The opening without its signature, boilerplate, markup and module paths."""
    opening = _DIRECTIVE.sub("", _SIGNATURE.sub("", opening))
    opening = _BOILERPLATE.split(opening)[0]
    return " ".join(_MODULE_PATH.sub("", _MARKUP.sub("", opening)).split()[:MAX_WORDS])


def _references(opening: str, sections: dict[str, str]) -> list[str]:
    entries = " ".join(_SEE_ALSO_ENTRY.findall(sections.get("see also", "")))
    prose = [opening, *(text for title, text in sections.items() if title != "examples")]
    return re.findall(r"[\w.]+", entries) + _INLINE_REFERENCE.findall("\n".join(prose))
