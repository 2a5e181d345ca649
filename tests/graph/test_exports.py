"""Files as trackers, databases and spreadsheets write them."""

import gzip
import tracemalloc
from datetime import datetime

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.tables import plain
from xlsxwriter import Workbook

from straynode.errors import InputError
from straynode.graph import assemble, delimited, formats, limits
from straynode.graph.spec import TableOptions
from straynode.graph.tables import read_graph, read_new_nodes

NODES = "id,text,label\n1,a,x\n2,b,x\n3,c,y\n4,d,\n"
CHAIN = [[0, 1], [1, 2], [2, 3]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")

    def read(nodes, edges=None, name="nodes.csv", **options):
        (folder / name).write_text(nodes, encoding="utf-8")
        (folder / "edges.txt").write_text(edges or "", encoding="utf-8")
        graph, checks = read_graph(folder / name, folder / "edges.txt", TableOptions(**options))
        return plain(graph), " ".join(checks["notes"])

    return read


@pytest.mark.parametrize(
    ("edges", "note"),
    [
        ("1,2\n2,3\n3,4\n", "no header"),
        ("1\t2\t0.5\n2\t3\t1\n3\t4\t1\n", "no header"),
        ("1 2\n2 3\n3 4", "no header"),
        ("  1   2 \n 2\t3\n3 4\n", "no header"),
        ("1 2 {}\n2 3 {'weight': 2, 'kind': 'a'}\n3 4 {}\n", "no header"),
        ("# Nodes: 4, edges: 3\n# From\tTo\n1\t2\n2\t3\n3\t4\n", "Skipped 2 lines at the top"),
        ("source target\n1 2\n2 3\n3 4\n", ""),
        ("source,target\n1.0,2.0\n2.0,3.0\n3.0,4.0\n", "'1.0' was read as '1'"),
        ("1.0e+00 2.0e+00\n2.0e+00 3.0e+00\n3.0e+00 4.0e+00\n", "was read as '1'"),
        ("source,target\n1,2\nsource,target\n2,3\n\ufeffsource,target\n3,4\n", "Skipped 2 rows"),
        ("source,target\n1,2\nweight,target,source\n9,3,2\n9,4,3\n", "1 repeat of the header"),
        ("source,target,target\n1,,\n2,1,3\n4,,3\n", "with only one end"),
    ],
)
def test_every_edge_list_gives_all_of_its_edges(read, edges, note):
    graph, notes = read(NODES, edges)
    assert graph["edges"] == CHAIN
    assert note in notes


def test_no_option_loses_an_edge_unsaid(read):
    graph, notes = read(NODES, "1,2\n2,3\n3,4\n", source_column="1", target_column="2")
    assert graph["edges"] == CHAIN
    assert "read as an edge" in notes
    assert "Dropped 1 of 2 edges" in read(NODES, "8,9\n1,2\n", drop_missing_edges=True)[1]
    with pytest.raises(InputError, match="the nodes have ids such as '1'"):
        read(NODES, "source,target\n" + "1,P-2\n" * 20)


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ("from,to\n1,2\n", "no column 'source', only 'from', 'to'"),
        ("1 2\n2 3 4\n", "row 2: the first row has 2 fields"),
        ("1,1,2\n2,2,3\n3,3,4\n", "may hold row numbers"),
    ],
)
def test_an_unsure_edge_list_is_refused(read, edges, cause):
    with pytest.raises(InputError, match=cause):
        read(NODES, edges)


def test_new_edges_need_no_header_either(tmp_path):
    for name, content in {"old.csv": NODES, "new.csv": "id,text\n5,e\n", "e.txt": "5 1.0"}.items():
        (tmp_path / name).write_text(content)
    old = read_graph(tmp_path / "old.csv", None)[0]
    graph, _ = read_new_nodes(old, tmp_path / "new.csv", tmp_path / "e.txt")
    assert graph.edges.tolist() == [[0, 4]]


def test_repeated_columns_are_joined_or_give_their_first_label(read):
    export = "Key,Part,Part,Comment,Comment,Comment\nT-1,ui,db,a,,b\nT-2,,db,c,,\nT-3,,,,,\n"
    graph, notes = read(export, id_column="Key", text_columns=["Comment"], label_column="Part")
    assert (graph["texts"], graph["labels"]) == (["a b", "c", ""], ["ui", "db", None])
    assert "The 3 columns named 'Comment' were joined" in notes
    assert "'Part' differ in 1 row, such as row 2" in notes


page = st.tuples(
    st.permutations(["id", "text", "label", "other"]), st.integers(0, 3), st.booleans()
)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(page, min_size=1, max_size=4), st.sampled_from(["", "\ufeff", "Page {}\n"]))
def test_joined_pages_give_the_rows_of_all(read, pages, top):
    content, texts = "", []
    for number, (header, size, second_text) in enumerate(pages):
        content += top.format(number) + ",".join(header) + ",text" * second_text + "\n"
        for _ in range(size + (not number)):
            cells = {"id": len(texts), "text": '"a\nid,text,label\nb"', "label": "x", "other": ""}
            content += ",".join(str(cells[name]) for name in header) + ",c" * second_text + "\n"
            texts.append("a\nid,text,label\nb" + " c" * second_text)
    graph, notes = read(content)
    assert (graph["ids"], graph["texts"]) == (list(map(str, range(len(texts)))), texts)
    assert (f"Skipped {len(pages) - 1} repeat" in notes) == (len(pages) > 1)


def test_rows_that_are_left_out_are_counted(read):
    graph, notes = read("id,text,label,sum\n1,a,x,\n,,,9\nid,text,label,sum\n1,a,x,\n2,b,x,\n")
    assert graph["ids"] == ["1", "2"]
    assert "1 row of the nodes table with nothing under 'id', 'text', 'label' (row 3)" in notes
    assert "1 row of the nodes table for repeating an earlier row (row 5)" in notes


def test_json_lines_may_vary_in_case_but_not_in_layout(read):
    lines = '{"id": 1, "text": "a", "label": "x"}\n\ufeff{"ID": 2, "Text": "b", "Label": "y"}\n'
    assert read(lines, name="n.jsonl")[0]["labels"] == ["x", "y"]
    with pytest.raises(InputError, match="row 3: this has the keys 'fields'"):
        read(lines + '{"fields": {"id": 3}}\n', name="n.jsonl")


def test_two_stray_quotes_swallow_no_row(read):
    content = 'id,text,label\n1,"so I said,x\n2,b,x\n3,a disk of 3",y\n'
    graph, notes = read(content.replace(",", "\t"), name="n.tsv")
    assert graph["texts"] == ['"so I said', "b", 'a disk of 3"']
    assert "ordinary characters" in notes
    with pytest.raises(InputError, match="line 2: a quote joins lines"):
        read(content)
    assert read(content, quotes=False)[0] == graph
    assert read(content, quotes=True)[0]["ids"] == ["1"]
    assert "joins line 2 to the next" in read(content.replace("2,b,x\n", ""))[1]


def test_one_workbook_may_hold_the_nodes_and_the_edges(tmp_path):
    with Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("About").write("A1", "Exported today")
        sheet = book.add_worksheet("Tickets")
        sheet.write("B1", "Tickets")
        sheet.write_row("B3", ["ID", "Text", "Label", "Time"])
        sheet.write_row("B4", [1, "one\r\ntwo", "x"])
        sheet.write("E4", datetime(2021, 1, 1), book.add_format({"num_format": "d mmm yy"}))
        sheet.write_row("B5", ["007", "_x0041_", None, "2022-01-01"])
        sheet.write_formula("D5", '=D4&""', None, "x")
        sheet.write_row("B7", [3.0, "c"])
        sheet.write_blank("B90", None, book.add_format({"bold": True}))
        links = book.add_worksheet("Links")
        links.write_row("A1", ["source", "target"])
        links.write_row("A2", [1, 7])
        book.add_worksheet("More").write_row("A1", ["id", "text", "label"])
    graph, checks = read_graph(path, path)
    assert plain(graph) == {
        "ids": ["1", "007", "3"],
        "texts": ["one\ntwo", "_x0041_", "c"],
        "labels": ["x", "x", None],
        "edges": [[0, 1]],
    }
    assert graph.years[:2].tolist() == [2021, 2022]
    assert "the sheet 'Tickets' was read, and not 'More'" in " ".join(checks["notes"])


def test_a_text_that_pandas_wrote_as_a_formula_is_kept(tmp_path):
    frame = pd.DataFrame({"id": [1, 2], "text": ["=) thanks", "#N/A"], "label": ["x", "#N/A"]})
    frame.to_excel(tmp_path / "n.xlsx", engine="openpyxl")
    graph, checks = read_graph(tmp_path / "n.xlsx", None)
    assert (graph.texts, graph.labels.tolist()) == (["=) thanks", "#N/A"], [0, -1])
    assert "1 formula" in checks["notes"][0]


@pytest.mark.parametrize(
    ("module", "limit", "row", "cause"),
    [
        (limits, "MAX_FILE_BYTES", b"1,%b,x\n" % (b"a" * 995), "holds more than"),
        (limits, "MAX_ROW_BYTES", b"a" * 1000, "has a row of more than"),
        (assemble, "MAX_NODES", b'1,"\n",x\n' + b"\n" * 992, "has more than 1,000,000 rows"),
        (limits, "_free_memory", b"1,%b,x\n" % (b"a" * 995), "too large for the free memory"),
    ],
    ids=["bytes", "row", "rows", "memory"],
)
def test_a_limit_stops_a_file_before_it_is_held(tmp_path, monkeypatch, module, limit, row, cause):
    monkeypatch.setattr(module, limit, (lambda: 10**6) if limit == "_free_memory" else 10**6)
    monkeypatch.setattr(formats, "CHUNK", 10_000)
    (path := tmp_path / "n.csv.gz").write_bytes(gzip.compress(row * 5_000, 1))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            read_graph(path, None)
        assert tracemalloc.get_traced_memory()[1] < 10**6
    finally:
        tracemalloc.stop()


def test_lines_inside_texts_are_not_counted_as_rows(read, monkeypatch):
    monkeypatch.setattr(assemble, "MAX_NODES", 1)
    assert read('id,text,label\n1,"{}",x\n'.format("a\n" * 500))[0]["ids"] == ["1"]


@pytest.mark.parametrize("lines", [40, 400])
def test_a_row_of_many_lines_has_the_same_limit(read, monkeypatch, lines):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 64)
    with pytest.raises(InputError, match="has a row of more than"):
        read('id,text,label\n0,a,x\n1,"{}",x\n'.format("a\n" * lines))
