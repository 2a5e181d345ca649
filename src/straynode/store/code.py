"""Finds the source files that a script depends on, from its imports, without running any."""

import ast
import importlib.util
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib.machinery import PathFinder
from pathlib import Path

from straynode.errors import InputError
from straynode.fingerprint import hash_bytes

PACKAGE = "straynode"
# Names the shell's folder for `straynode detect`, whose working directory is another.
PLUG_IN_FOLDER = "STRAYNODE_PLUG_IN_FOLDER"
LIBRARY_FOLDERS = ("site-packages", "dist-packages")


def plug_in_folders() -> list[str]:
    """Searched after `sys.path`, by planner and job alike, so that no file hides a library."""
    return [*filter(None, [os.environ.get(PLUG_IN_FOLDER)]), str(Path.cwd())]


class Sources:
    """Reads each file once, so that every key of a plan sees the same version of it.

    Imports are followed into straynode, into the packages of plug-ins, and into modules that lie
    beside a plug-in or in the working directory. Manifests record other libraries by version.
    """

    def __init__(self) -> None:
        self.hashes: dict[Path, str] = {}
        self._trees: dict[Path, ast.Module] = {}
        self._imports: dict[Path, set[str]] = {}
        self._loaded: dict[Path, set[str]] = {}
        self._roots: dict[str, Path | None] = {}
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

    def locate(self, module: str) -> Path | None:
        top, *rest = module.split(".")
        root = self._root(top)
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
            holders = {root.parent for root in map(self._root, followed - {PACKAGE}) if root}
            own = {folder for folder in holders if folder.name not in LIBRARY_FOLDERS}
            own |= set(map(Path, plug_in_folders()))
            found = {f"scripts/{script.name}": script}
            waiting = self._imported_by(script, "").union(*map(_with_parents, named))
            seen = set()
            while waiting:
                seen.add(module := waiting.pop())
                root = self._root(top := module.partition(".")[0])
                if (
                    root
                    and (top in followed or root.parent in own)
                    and (path := self.locate(module))
                ):
                    found[module] = path
                    waiting |= self._imported_by(path, module) - seen
            self._closures[script, named] = dict(sorted(found.items()))
        return self._closures[script, named]

    def imports(self, paths: Iterable[Path]) -> set[str]:
        """Every name that the files of a closure import, those of other libraries included."""
        return set().union(*(self._imports[path] for path in paths))

    def loaded_with(self, path: Path) -> set[str]:
        """What importing a file imports in turn. Imports inside functions may never run."""
        if path not in self._loaded:
            plain = [s for s in self.tree(path).body if isinstance(s, ast.Import | ast.ImportFrom)]
            names = set().union(*map(_with_parents, _imported_names(plain, "")))
            self._loaded[path] = names  # already, in case of a cycle
            for name in [name for name in names if name.startswith(f"{PACKAGE}.")]:
                if file := self.locate(name):
                    names |= self.loaded_with(file)
        return self._loaded[path]

    def _root(self, top: str) -> Path | None:
        if top not in self._roots:
            self._roots[top] = _find_root(top)
        return self._roots[top]

    def _imported_by(self, path: Path, module: str) -> set[str]:
        if path not in self._imports:
            package = module if path.name == "__init__.py" else module.rpartition(".")[0]
            names = _imported_names(self.tree(path).body, package)
            self._imports[path] = {parent for name in names for parent in _with_parents(name)}
        return self._imports[path]


def _find_root(top: str) -> Path | None:
    """Where a top-level package's folder, or a lone module's file less its suffix, lies."""
    if top == PACKAGE:
        return Path(__file__).parents[1]
    if top in sys.stdlib_module_names or top == "__main__":
        return None
    last = plug_in_folders()
    first = [entry for entry in sys.path if str(Path(entry).resolve()) not in last]
    spec = PathFinder.find_spec(top, first + last)
    if spec is None and top not in sys.modules:
        spec = importlib.util.find_spec(top)  # an editable install may have a finder of its own
    elif spec is None:
        spec = getattr(sys.modules[top], "__spec__", None)
    if spec is None:
        return None
    if spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations)))
    return Path(spec.origin).with_suffix("") if spec.origin else None


def _imported_names(statements: Sequence[ast.stmt], package: str) -> Iterator[str]:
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
