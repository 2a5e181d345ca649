import gzip
import importlib
import json
import subprocess
import sys
from types import ModuleType
from zipfile import ZipFile

import pytest
import torch
from support.tables import SHARED, needs_shared, plain

from straynode.errors import InputError
from straynode.graph.catalog import CATALOG
from straynode.graph.classes import known_class_indices
from straynode.graph.download import mirrored, retrieve
from straynode.graph.tables import read_graph


def build(name, folder, **counts):
    return importlib.import_module(CATALOG[name].module).build(folder, **counts)


def test_the_catalogue_is_consistent():
    names = [download.name for source in CATALOG.values() for download in source.downloads]
    assert len(set(names)) == len(names)
    for source in CATALOG.values():
        if source.classes is not None:
            known_class_indices(list(source.classes), list(source.known))
    assert [len(CATALOG[name].known) for name in ("wikics", "arxiv", "products")] == [4, 11, 11]
    assert len(set(CATALOG["arxiv"].classes)) == 40


def test_the_planner_can_import_the_catalogue_and_options_cheaply():
    code = (
        "import sys, straynode.graph.catalog, straynode.graph.spec;"
        "assert not {'pandas', 'pyarrow', 'scipy', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@needs_shared
@pytest.mark.parametrize(("name", "size"), [("cora", (2708, 5278)), ("citeseer", (3186, 4225))])
def test_the_real_files_give_the_reference_graph(name, size, tmp_path):
    source, mirror = CATALOG[name], SHARED / "downloads"
    assert all(mirrored(download, mirror) for download in source.downloads)
    retrieve(source.downloads, tmp_path, mirror)
    graph = build(name, tmp_path)
    expected = plain(read_graph(SHARED / name / "nodes.csv", SHARED / name / "edges.csv")[0])
    expected["labels"] = [label.replace("_", " ") for label in expected["labels"]]
    assert plain(graph) == expected
    assert (len(graph), len(graph.edges)) == size
    assert graph.classes == sorted(source.classes)


def write_pubmed(folder, monkeypatch):
    (folder / "pubmed-nodes.tab").write_text(
        "NODE\tpaper\ncat=1,2,3:label\n"
        "30\tlabel=3\tw-rat=0.1\tsummary=w-rat\n10\tlabel=1\tsummary=\n20\tlabel=2\tsummary=\n"
    )
    (folder / "pubmed-cites.tab").write_text(
        "DIRECTED\tcites\nNO_FEATURES\n1\tpaper:20\t|\tpaper:30\n2\tpaper:10\t|\tpaper:20\n"
    )
    records = [{"TI": "A.", "AB": "First"}, {"TI": "B"}, {"TI": "", "AB": "Third"}]
    (folder / "pubmed.json").write_text(json.dumps(records))
    kinds = ["Type 2", "Experimental", "Type 1"]
    return {"ids": ["30", "10", "20"], "labels": [f"Diabetes Mellitus {kind}" for kind in kinds]}


def write_wikics(folder, monkeypatch):
    data = {"labels": [1, 8, 1], "links": [[2], [2], [0]]}
    articles = [("A", ["First"]), ("B", []), ("_", ["Third"])]
    metadata = {"nodes": [{"title": title, "tokens": tokens} for title, tokens in articles]}
    (folder / "wikics-data.json").write_text(json.dumps(data))
    (folder / "wikics-metadata.json").write_text(json.dumps(metadata))
    return {"labels": ["Databases", "Web Technology", "Databases"]}


def write_arxiv(folder, monkeypatch):
    tables = {
        "raw/edge": "2,0\n1,2\n",
        "raw/node-label": "1\n0\n1\n",
        "raw/node_year": "2013\n2020\n2015\n",
        "mapping/nodeidx2paperid": "node idx,paper id\n0,30\n1,10\n2,20\n",
        "mapping/labelidx2arxivcategeory": "label idx,arxiv category\n0,arxiv cs na\n1,arxiv cs mm",
    }
    with ZipFile(folder / "arxiv.zip", "w") as archive:
        for name, content in tables.items():
            archive.writestr(f"arxiv/{name}.csv.gz", gzip.compress(content.encode()))
    texts = b'titleabs.tsv\x00\x0010\tB\t\n99\t"Unused\tpaper\n20\t\tThird\n30\tA\tFirst\n\x00\x00'
    (folder / "arxiv-titleabs.tsv.gz").write_bytes(gzip.compress(texts))
    return {"ids": ["30", "10", "20"], "labels": ["Multimedia", "Numerical Analysis", "Multimedia"]}


def write_products(folder, monkeypatch):
    def instance(path, **attributes):
        module, _, name = path.rpartition(".")
        for depth in range(module.count(".") + 1):
            package = module.rsplit(".", depth)[0]
            monkeypatch.setitem(sys.modules, package, ModuleType(package))
        setattr(sys.modules[module], name, type(name, (), {"__module__": module}))
        made = getattr(sys.modules[module], name)()
        vars(made).update(attributes)
        return made

    pointers, columns = torch.tensor([0, 1, 1, 2]), torch.tensor([2, 1])
    storage = instance(
        "torch_sparse.storage.SparseStorage", _row=None, _rowptr=pointers, _col=columns
    )
    mapping = {
        "y": torch.tensor([[0], [1], [0]]),
        "adj_t": instance("torch_sparse.tensor.SparseTensor", storage=storage),
    }
    store = instance("torch_geometric.data.storage.GlobalStorage", _mapping=mapping)
    store._parent = data = instance("torch_geometric.data.data.Data", _store=store)
    torch.save(data, folder / "products.pt")
    (folder / "products.csv").write_text("uid,nid,title,content\nu,5,A,First\nv,3,B,\nw,9,,Third\n")
    names = b"label idx,product category\n0,Home & Kitchen\n1,\n2,Empty\n"
    (folder / "products-categories.csv.gz").write_bytes(gzip.compress(names))
    return {"labels": ["Home & Kitchen", "Unnamed category", "Home & Kitchen"]}


@pytest.mark.parametrize("write", [write_pubmed, write_wikics, write_arxiv, write_products])
def test_small_files_in_the_published_layout(write, tmp_path, monkeypatch):
    name = write.__name__.removeprefix("write_")
    expected = {"ids": list("012"), "texts": ["A. First", "B", "Third"], "edges": [[0, 2], [1, 2]]}
    expected |= write(tmp_path, monkeypatch)
    counts = {"nodes": 3} if name == "products" else {"nodes": 3, "edges": 2}
    graph = build(name, tmp_path, **counts)
    assert plain(graph) == expected
    if name == "arxiv":
        assert graph.years.tolist() == [2013, 2020, 2015]
    for what in counts:
        with pytest.raises(InputError, match=f"{what}, but 9 were published"):
            build(name, tmp_path, **counts | {what: 9})
    for download in CATALOG[name].downloads:
        content = (path := tmp_path / download.name).read_bytes()
        path.write_text("<html>Sign in</html>")
        with pytest.raises(InputError, match=f"the {name} files"):
            build(name, tmp_path, **counts)
        path.write_bytes(content)


def test_the_products_pickle_cannot_run_code(tmp_path, monkeypatch):
    class Intruder:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    write_products(tmp_path, monkeypatch)
    torch.save(Intruder(), tmp_path / "products.pt")
    with pytest.raises(InputError, match="not laid out as published"):
        build("products", tmp_path, nodes=3)
    assert not (tmp_path / "ran").exists()
