"""The graphs and projects of one run. Each is made when it is first needed."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp

from measure import GENERATED, REAL, Cost, command

HERE = Path(__file__).parent
GRAPH = ("nodes.parquet", "edges.parquet")


@dataclass
class Bench:
    """`inputs` outlasts the run. With `quick`, the small graph stands in for every other."""

    inputs: Path
    scratch: Path
    baseline: Path | None
    quick: bool
    _detected: dict[Path, Cost] = field(default_factory=dict)
    _checked: set[Path] = field(default_factory=set)

    def size(self, name: str) -> str:
        return f"{(REAL | GENERATED)[self.graph(name).name][0]:,}"

    def graph(self, name: str) -> Path:
        folder = self.inputs / ("small" if self.quick else name)
        if folder not in self._checked:
            command(self.scratch, HERE / "graphs.py", Path("data").resolve(), folder)
            self._checked.add(folder)
        return folder

    def straynode(self, *arguments: object, source: Path | None = None) -> Cost:
        return command(self.scratch, "-m", "straynode", *arguments, source=source)

    def detect(self, name: str, out: Path, *options: object, source: Path | None = None) -> Cost:
        tables = (self.graph(name) / table for table in GRAPH)
        return self.straynode("detect", *tables, "--out", out, *options, source=source)

    def detected(self, name: str) -> Cost:
        """What `detect` took to make `project(name)` from cached vectors."""
        if (graph := self.graph(name)) not in self._detected:
            out, cache = self.scratch / graph.name, graph / "cache"
            self._detected[graph] = self.detect(name, out, "--cache", cache)
        return self._detected[graph]

    def project(self, name: str) -> Path:
        """It must get no verdicts, or the next part would wait for a fit."""
        self.detected(name)
        return self.scratch / self.graph(name).name

    def copy_of_project(self, name: str) -> Path:
        shutil.copytree(self.project(name) / "detector", (copy := self.folder()) / "detector")
        return copy

    def folder(self) -> Path:
        return Path(mkdtemp(dir=self.scratch))

    def peer(self, name: str, function: str, source: Path | None = None) -> Cost:
        """Runs a function of peers.py in the graph's folder."""
        return command(self.graph(name), HERE / "peers.py", function, source=source)
