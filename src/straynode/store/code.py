"""Finds the source files that a script depends on, from its imports, without running any."""

import ast
import importlib.util
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from straynode.errors import InputError
from straynode.fingerprint import hash_bytes

PACKAGE = "straynode"


class Sources:
    """Reads each file once, so that every key of a plan sees the same version of it.

    Imports are followed into straynode, into the packages of plug-ins and into modules of the
    working directory. Other libraries are recorded in manifests by version instead.
    """

    def __init__(self) -> None:
        self.hashes: dict[Path, str] = {}
        self._trees: dict[Path, ast.Module] = {}
        self._imports: dict[Path, set[str]] = {}
        self._roots: dict[tuple[str, bool], Path | None] = {}
        self._closures: dict[tuple[Path, tuple[str, ...]], dict[str, Path]] = {}

    def tree(self, path: Path) -> ast.Module:
        if path not in self._trees:
            source = path.read_bytes()
            self.hashes[path] = hash_bytes(source)
            try:
                self._trees[path] = ast.parse(source, path)
            except SyntaxError as error:
                raise InputError(f"{path}, line {error.lineno}: {error.msg}") from error
        return self._trees[path]

    def locate(self, module: str, *, installed: bool = True) -> Path | None:
        """A module's file. With `installed` false, only the working directory is searched."""
        top, *rest = module.split(".")
        if (top, installed) not in self._roots:
            self._roots[top, installed] = _root(top, installed)
        root = self._roots[top, installed]
        if root is None:
            return None
        stem = root.joinpath(*rest)
        files = (stem / "__init__.py", stem.with_suffix(".py"))
        return next((file for file in files if file.is_file()), None)

    def closure(self, script: Path, modules: Iterable[str]) -> dict[str, Path]:
        """The script, the `modules` that it loads by name, and all that they import."""
        named = tuple(sorted(modules))
        if (script, named) not in self._closures:
            followed = {PACKAGE, *(module.partition(".")[0] for module in named)}
            found = {f"scripts/{script.name}": script}
            waiting = self._imported_by(script, "").union(*map(_with_parents, named))
            seen = set()
            while waiting:
                seen.add(module := waiting.pop())
                if path := self.locate(module, installed=module.partition(".")[0] in followed):
                    found[module] = path
                    waiting |= self._imported_by(path, module) - seen
            self._closures[script, named] = dict(sorted(found.items()))
        return self._closures[script, named]

    def _imported_by(self, path: Path, module: str) -> set[str]:
        if path not in self._imports:
            package = module if path.name == "__init__.py" else module.rpartition(".")[0]
            names = _imported_names(self.tree(path).body, package)
            self._imports[path] = {parent for name in names for parent in _with_parents(name)}
        return self._imports[path]


def _root(top: str, installed: bool) -> Path | None:
    """Where a top-level package's folder, or a lone module's file less its suffix, lies."""
    if top == PACKAGE:
        return Path(__file__).parents[1]
    spec = PathFinder.find_spec(top, [str(Path.cwd())])
    if spec is None and installed:
        spec = importlib.util.find_spec(top)
    if spec is None:
        return None
    if spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations)))
    return Path(spec.origin).with_suffix("") if spec.origin else None


def _imported_names(statements: list[ast.stmt], package: str) -> Iterator[str]:
    for statement in statements:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            relative = "." * statement.level + (statement.module or "")
            if package or not statement.level:
                base = importlib.util.resolve_name(relative, package)
                yield from (f"{base}.{alias.name}" for alias in statement.names)
        elif isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING":
            yield from _imported_names(statement.orelse, package)
        else:
            for block in ("body", "orelse", "finalbody", "handlers", "cases"):
                yield from _imported_names(getattr(statement, block, []), package)


def _with_parents(module: str) -> set[str]:
    parts = module.split(".")
    return {".".join(parts[: depth + 1]) for depth in range(len(parts))}
