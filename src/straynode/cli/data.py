"""`straynode data`: writes a built-in graph as the tables that `detect` reads."""

from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from straynode.cli.main import Parser
from straynode.errors import InputError
from straynode.graph.catalog import CATALOG

if TYPE_CHECKING:
    from straynode.graph.model import Graph

DESCRIPTION = """Write a built-in graph as nodes.csv and edges.csv. A fifth of its known classes'
nodes keep their labels, so that `straynode detect` has the other classes to find."""


def main(arguments: list[str]) -> None:
    parser = Parser("data", DESCRIPTION)
    add = parser.add_argument
    add("name", choices=CATALOG, metavar="NAME", help=f"one of {', '.join(CATALOG)}")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the two files")
    add("--all-labels", action="store_true", help="keep every label, to measure against")
    add("--mirror", type=Path, metavar="FOLDER", help="a folder to take downloads from")
    asked = parser.parse_args(arguments)
    nodes, edges = asked.out / "nodes.csv", asked.out / "edges.csv"
    if taken := [path for path in (nodes, edges) if path.exists()]:
        raise InputError(f"{taken[0]} would be overwritten: choose another --out")

    from straynode.report.tables import write_delimited
    from straynode.research.protocol import split_nodes

    graph = _build(asked.name, asked.mirror)
    if not asked.all_labels:
        graph = split_nodes(graph, list(CATALOG[asked.name].known))[0].visible(graph)
    labels = [graph.classes[label] if label >= 0 else "" for label in graph.labels.tolist()]
    pairs = [(graph.ids[source], graph.ids[target]) for source, target in graph.edges.tolist()]
    write_delimited(
        nodes, [("id", "text", "label"), *zip(graph.ids, graph.texts, labels, strict=True)]
    )
    write_delimited(edges, [("source", "target"), *pairs])
    print(f"Wrote {len(graph):,} nodes to {nodes}, and {len(pairs):,} edges to {edges}")
    print(f"Credit: {CATALOG[asked.name].credit}")


def _build(name: str, mirror: Path | None) -> "Graph":
    from straynode.graph.download import retrieve

    with TemporaryDirectory() as folder:
        retrieve(CATALOG[name].downloads, Path(folder), mirror)
        return import_module(CATALOG[name].module).build(Path(folder))
