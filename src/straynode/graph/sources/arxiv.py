"""ogbn-arxiv, with titles, abstracts and years."""

import gzip
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import pandas as pd

from straynode.graph.catalog import ARXIV_CLASSES
from straynode.graph.model import Graph
from straynode.graph.sources import published


def build(folder: Path, nodes: int = 169_343, edges: int = 1_166_243) -> Graph:
    with published.layout("arxiv", folder), ZipFile(folder / "arxiv.zip") as archive:

        def table(name: str, header: int | None = None) -> pd.DataFrame:
            with archive.open(f"arxiv/{name}.csv.gz") as file:
                return pd.read_csv(file, compression="gzip", header=header)

        papers = table("mapping/nodeidx2paperid", header=0).sort_values("node idx")["paper id"]
        categories = table("mapping/labelidx2arxivcategeory", header=0).sort_values("label idx")
        pairs, years = table("raw/edge").to_numpy(), table("raw/node_year")[0].to_numpy(float)
        text_of = _texts(folder / "arxiv-titleabs.tsv.gz")
        ids = papers.astype(str).tolist()
        texts = [text_of[paper] for paper in ids if paper in text_of]
        for what, found in {"nodes": ids, "texts": texts, "years": years}.items():
            published.check_count("arxiv", what, len(found), nodes)
        published.check_count("arxiv", "edges", len(pairs), edges)
        # A category is written "arxiv cs cv".
        classes = [ARXIV_CLASSES[name[-2:].upper()] for name in categories["arxiv category"]]
        graph = published.numbered_graph(texts, table("raw/node-label")[0], classes, pairs, ids)
        return replace(graph, years=years)


def _texts(path: Path) -> dict[str, str]:
    """Stray lines are skipped, as is any archive header, padded with NULs, before the first id."""
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as file:
        rows = (line.split("\t", 2) for line in file)
        return {
            row[0].rpartition("\0")[2]: published.titled(*row[1:]) for row in rows if len(row) == 3
        }
