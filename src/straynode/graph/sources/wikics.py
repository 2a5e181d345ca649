"""Wiki-CS: Wikipedia's computer science articles and their links."""

from pathlib import Path

from straynode.files import read_json
from straynode.graph.catalog import WIKICS_CLASSES
from straynode.graph.model import Graph
from straynode.graph.sources import published


def build(folder: Path, nodes: int = 11_701, edges: int = 216_123) -> Graph:
    with published.layout("wikics", folder):
        data = read_json(folder / "wikics-data.json")
        articles = read_json(folder / "wikics-metadata.json")["nodes"]
        pairs = [(node, other) for node, links in enumerate(data["links"]) for other in links]
        published.check_count("wikics", "nodes", len(articles), nodes)
        # The published figure counts a link once whichever way it runs, and keeps self-links.
        published.check_count("wikics", "edges", len(set(map(frozenset, pairs))), edges)
        texts = [
            published.titled(article["title"].replace("_", " "), " ".join(article["tokens"]))
            for article in articles
        ]
        return published.numbered_graph(texts, data["labels"], WIKICS_CLASSES, pairs)
