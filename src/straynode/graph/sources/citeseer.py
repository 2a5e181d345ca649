"""CiteSeer: the papers that have a text, and the citations among them."""

from pathlib import Path

from straynode.graph.catalog import CITESEER_CLASSES
from straynode.graph.model import Graph
from straynode.graph.sources.published import lines, numbered_graph


def build(folder: Path) -> Graph:
    records = lines(folder / "citeseer_texts.txt")
    papers, texts, codes = records[0::3], records[1::3], records[2::3]
    node = {paper: position for position, paper in enumerate(papers)}
    citations = [line.split() for line in lines(folder / "citeseer.cites")]
    pairs = [(node[a], node[b]) for a, b in citations if a in node and b in node]
    labels = [list(CITESEER_CLASSES).index(code) for code in codes]
    return numbered_graph(texts, labels, list(CITESEER_CLASSES.values()), pairs)
