"""PubMed Diabetes, with titles and abstracts joined by row."""

from pathlib import Path

import pandas as pd

from straynode.files import read_json
from straynode.graph.catalog import PUBMED_CLASSES
from straynode.graph.model import Graph
from straynode.graph.sources import published

HEADER_LINES = 2


def build(folder: Path, nodes: int = 19_717, edges: int = 44_338) -> Graph:
    with published.layout("pubmed", folder):
        papers, citations = _rows(folder / "pubmed-nodes.tab"), _rows(folder / "pubmed-cites.tab")
        records = pd.DataFrame(read_json(folder / "pubmed.json"))[["TI", "AB"]].fillna("")
        published.check_count("pubmed", "nodes", len(papers), nodes)
        published.check_count("pubmed", "texts", len(records), nodes)
        published.check_count("pubmed", "edges", len(citations), edges)
        ids = [paper[0] for paper in papers]
        node = {f"paper:{pmid}": position for position, pmid in enumerate(ids)}
        return published.numbered_graph(
            list(map(published.titled, records["TI"], records["AB"])),
            [int(paper[1].removeprefix("label=")) - 1 for paper in papers],
            PUBMED_CLASSES,
            [(node[tail], node[head]) for _, tail, _, head in citations],
            ids,
        )


def _rows(path: Path) -> list[list[str]]:
    return [line.split() for line in published.lines(path)[HEADER_LINES:] if line.strip()]
