import re

import pytest
from support.tables import plain

from straynode.graph.catalog import CATALOG
from straynode.graph.example import MODULES, build, build_example


@pytest.fixture(scope="module")
def graph():
    return build_example()


def test_it_is_the_graph_that_the_catalogue_describes(graph, tmp_path):
    assert tuple(graph.classes) == CATALOG["example"].classes
    assert set(graph.labels) == set(range(13))
    assert len(graph) > 1200
    assert len(graph.edges) > 1500
    assert plain(build(tmp_path)) == plain(graph)


def test_a_node_is_a_name_an_opening_and_its_references(graph):
    node = graph.ids.index("linalg.svd")
    assert graph.texts[node].startswith("svd: Singular Value Decomposition.")
    assert graph.classes[graph.labels[node]] == "linear algebra"
    assert graph.adjacency[node, graph.ids.index("linalg.svdvals")] == 1


def test_no_text_gives_its_module_away(graph):
    packages = "|".join(path.split(".")[0] for paths in MODULES.values() for path in paths)
    leak = re.compile(rf"scipy\.\w|\b(?:{packages})\.\w|>>>|`")
    assert [text for text in graph.texts if leak.search(text)] == []
