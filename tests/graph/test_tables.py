import csv
import gzip
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from support.tables import plain

from straynode.errors import InputError
from straynode.graph import assemble, delimited, limits
from straynode.graph.spec import TableOptions
from straynode.graph.tables import read_graph, read_new_nodes, read_outliers

HEADER = ["id", "text", "label"]
ROWS = [
    ["007", "Café, crème; thé", "other"],
    ["1e5", 'He said "hi"', "bug"],
    ["NA", "two\nlines", "other"],
    ["7", "plain", ""],
]
EDGES = "source,target\n007,1e5\n7,NA\n"
CLEAN = {
    "ids": ["007", "1e5", "NA", "7"],
    "texts": [row[1] for row in ROWS],
    "labels": ["other", "bug", "other", None],
    "edges": [[0, 1], [2, 3]],
}
NODES = "id,text,label\na,one,x\nb,two,y\nc,,\n"
quick = settings(derandomize=True, deadline=None, max_examples=100, database=None)


def as_csv(rows=(HEADER, *ROWS), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


def as_json_lines(rows=ROWS):
    return "".join(json.dumps(dict(zip(HEADER, row, strict=True))) + "\n" for row in rows)


def as_parquet(**columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out)
    return out.getvalue()


def parquet_rows(rows=ROWS):
    return as_parquet(**dict(zip(HEADER, zip(*rows, strict=True), strict=True)))


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's {a} folder")

    def write(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return write


@pytest.fixture(scope="module")
def read(write):
    def read(nodes, edges=None, name="nodes.csv", **options):
        edges = None if edges is None else write("edges.csv", edges)
        return read_graph(write(name, nodes), edges, TableOptions(**options))

    return read


def refusal(action, *arguments, **options):
    with pytest.raises(InputError) as caught:
        action(*arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


FORMS = {
    "clean.csv": as_csv(),
    "SHOUTED.CSV": as_csv(),
    "tabs.tsv": as_csv(delimiter="\t"),
    "tabs.csv": as_csv(delimiter="\t"),
    "semicolons.csv": as_csv(delimiter=";"),
    "excel-hint.csv": "sep=;\n" + as_csv(delimiter=";"),
    "all-quoted.csv": as_csv(quoting=csv.QUOTE_ALL),
    "bom.csv": "\ufeff" + as_csv(quoting=csv.QUOTE_ALL),
    "crlf.csv": as_csv().replace("\n", "\r\n"),
    "cr.csv": as_csv().replace("\n", "\r"),
    "no-last-newline.csv": as_csv().rstrip(),
    "header-case.csv": as_csv([[" ID", "Text ", " LABEL "], *ROWS]),
    "title.csv": 'Export of "tickets, März\n\n' + as_csv(),
    "padded-title.csv": "Tickets;;\n;;\n" + as_csv(delimiter=";"),
    "blank-rows.csv": "\n" + as_csv([HEADER, *ROWS[:2]]) + "\n,,\n  \n,\n" + as_csv(ROWS[2:]),
    "joined.csv": as_csv([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "other-columns.csv": as_csv([["", *row[::-1], ""] for row in [HEADER, *ROWS]]),
    "packed.csv.gz": gzip.compress(as_csv().encode()),
    "lines.jsonl": as_json_lines(),
    "windows.jsonl": "\ufeff" + as_json_lines().replace("\n", "\r\n\r\n"),
    "packed.jsonl.gz": gzip.compress(as_json_lines().encode()),
    "columns.parquet": parquet_rows(),
    "packed.parquet.gz": gzip.compress(parquet_rows()),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_graph(read, name):
    graph, _ = read(FORMS[name], EDGES, name)
    assert plain(graph) == CLEAN
    assert graph.classes == ["bug", "other"]
    assert graph.years is None


@pytest.mark.parametrize("stated", [False, True])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_excels_encodings_are_read_and_named(read, encoding, stated):
    nodes, edges = as_csv().encode(encoding), EDGES.encode(encoding)
    graph, checks = read(nodes, edges, encoding=encoding if stated else None)
    assert plain(graph) == CLEAN
    assert checks["notes"][0].startswith(f"Read the nodes table as {encoding}")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Не могу войти в личный кабинет после обновления", "cp1251"),  # noqa: RUF001
        ("ログインできません。パスワードを忘れました", "cp932"),
        ("\x1b[31m é \x1b[0m \x01\x02\x03 +AGEAYg- ~{ab~}", "utf-8"),
        ("<meta charset=koi8-r> é", "utf-8"),
        ("plain " * 50_000 + "£5", "cp1252"),
    ],
    ids=range(5),
)
def test_the_encoding_is_that_of_the_whole_file(read, text, encoding):
    assert read(as_csv([HEADER, ["a", text, "x"]]).encode(encoding))[0].texts == [text]


def test_utf8_is_never_garbled_by_a_code_page(read):
    assert "line 7: this is not utf-8" in refusal(read, as_csv().encode() + b"z,\xe9,x\n")
    assert "is utf-8 text, not cp1252" in refusal(read, as_csv(), encoding="cp1252")


def test_a_wrong_encoding_is_refused(read):
    assert "not utf-16" in refusal(read, NODES + "d", encoding="utf-16")
    with pytest.raises(ValidationError, match="not a text encoding"):
        TableOptions(encoding="zip")


def test_a_very_long_text_is_kept_whole(read):
    text = "wörd, " * 500_000 + "end"
    assert read(as_csv([HEADER, ["a", text, "x"]]))[0].texts == [text]


def test_rows_are_whole_and_numbered_across_blocks(read, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 64)
    content = as_csv([HEADER, *([f"n{node}", "a\nb", "x"] for node in range(50))])
    assert read(content)[0].texts == ["a\nb"] * 50
    assert "row 53: duplicate id 'n0', also in row 2" in refusal(read, content + " \nn0,a,x\n")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n.parquet", as_parquet(id=[1.0, 2.0], text=["a", None], label=[3.0, np.nan])),
        ("n.parquet", as_parquet(id=[1, 2], text=[b"a", b""], label=[3, None])),
        (
            "n.parquet",
            as_parquet(
                id=["1", "2"], text=["a", ""], label=pa.array([3, None]).dictionary_encode()
            ),
        ),
        ("n.jsonl", '{"id": 1.0, "text": "a", "label": 3}\n{"id": "2", "text": null}\n'),
    ],
    ids=["floats", "integers", "dictionary", "json"],
)
def test_numbers_mean_the_same_whatever_their_type(read, name, content):
    graph, _ = read(content, "source,target\n1,2\n", name)
    expected = {"ids": ["1", "2"], "texts": ["a", ""], "labels": ["3", None], "edges": [[0, 1]]}
    assert plain(graph) == expected


def test_json_ids_keep_their_digits_and_dates(read):
    ids = [2**70 + 1, "2020-01-01", 1.5]
    graph, _ = read(as_json_lines([[name, "a", "x"] for name in ids]), name="n.jsonl")
    assert graph.ids == list(map(str, ids))


def test_spellings_of_a_label_merge_under_the_commonest(read):
    labels = ["LOG IN", "Log in", " Log in ", "log\xa0 in.", "C++", "C#", " "]
    graph, checks = read(as_csv([HEADER, *([at, "t", name] for at, name in enumerate(labels))]))
    assert graph.classes == ["C#", "C++", "Log in"]
    assert graph.labels.tolist() == [2, 2, 2, 2, 1, 0, -1]
    assert checks["merged_label_spellings"] == 2


def test_checks_count_what_was_tidied(read):
    edges = "source,target\na,b\nb,a\na,b\nc,c\na,zz\n"
    assert "edges.csv, row 6: 1 of 5 edges" in refusal(read, NODES, edges)
    assert "('zz')" in refusal(read, NODES, edges)
    _, checks = read(NODES, edges, drop_missing_edges=True)
    assert json.loads(json.dumps(checks)) == {
        "nodes": 3,
        "edges": 1,
        "labelled": 2,
        "classes": 2,
        "duplicate_edges": 2,
        "self_loops": 1,
        "dropped_edges": 1,
        "empty_texts": 1,
        "isolated_nodes": 1,
        "merged_label_spellings": 0,
        "notes": [
            "Dropped 1 of 5 edges for naming an id that no node has ('zz').",
            "Merged 2 edges that repeated another, either way round.",
            "Dropped 1 edge from a node to itself.",
        ],
    }


def test_nodes_may_be_called_source_and_target(read):
    graph, _ = read("id,text,label\nsource,a,x\ntarget,b,y\n", "source,target\nsource,target\n")
    assert graph.edges.tolist() == [[0, 1]]


@pytest.mark.parametrize("edges", [None, "", "\ufeff\r\n", "source,target", "source,target\n\n"])
def test_no_edges(read, edges):
    graph, checks = read(NODES, edges)
    assert graph.edges.shape == (0, 2)
    assert checks["isolated_nodes"] == 3


def test_columns_are_mapped_and_texts_joined(read):
    graph, _ = read(
        "key,title,body,kind,when\na,Hi,there,x,2020.0\nb,,alone,y,n/a\n",
        "to,from\na,b\n",
        id_column="Key",
        text_columns=["title", "body"],
        label_column="kind",
        year_column="when",
        source_column="from",
        target_column="to",
    )
    assert graph.texts == ["Hi there", "alone"]
    assert graph.edges.tolist() == [[0, 1]]
    np.testing.assert_array_equal(graph.years, [2020, np.nan])
    assert "no column 'when'" in refusal(read, NODES, year_column="when")
    assert "both 'source'" in refusal(read, NODES, target_column="Source")


def test_options_settle_what_is_ambiguous(read):
    quoting = 'id\ttext\tlabel\na\t"Hi" he said\tx\nb\t5" disk\ty\n'
    assert "`quotes`" in refusal(read, quoting, name="n.tsv", quotes=True)
    assert read(quoting, name="n.tsv", quotes=False)[0].texts == ['"Hi" he said', '5" disk']
    dated = "id,text,label,year\na,t,x,2019\nb,t,x,2.020\n"
    assert "row 3: '2.020' in the column 'year'" in refusal(read, dated, time_column="year")
    assert read(dated, year_column=None)[0].years is None


BROKEN = [
    ("n.csv", NODES + 'd,"open,x\ne,t,y\n', "n.csv, line 5: the quote"),
    ("n.csv", NODES + 'd,t,"open\ne,t,y\n', "n.csv, line 5: the quote"),
    ("n.csv", NODES + 'd,"open,x\ne,"t",y\n', "n.csv, line 5: the quote"),
    ("n.csv", "Title\n" + NODES + "d,one, two,x\n", "n.csv, row 6: the header has 3 fields"),
    ("n.csv", NODES + "\nd,cut sh", "n.csv, row 6: the header has 3 fields"),
    ("n.csv", NODES + "\n  \n b ,t,x\n", "n.csv, row 7: duplicate id 'b', also in row 3"),
    ("n.csv", NODES + ",t,x\n", "n.csv, row 5: the id is empty"),
    ("n.csv", "z,sorted,x\n" + NODES, "n.csv, row 1: this looks like data"),
    ("n.csv", "Title\nid;body;label\n", "no column 'text', only 'id', 'body', 'label'"),
    ("n.csv", "a,one,x\n", "no column 'id', only 'a', 'one', 'x'"),
    ("n.csv", "id,text,label,id\na,t,x,b\n", "row 2: the 2 columns named 'id' differ"),
    ("n.csv", "id,text,label\n", "n.csv has no nodes"),
    ("n.csv", "", "n.csv has no nodes"),
    ("n.xls", "PK", "must be a table named .csv"),
    ("n.xlsx", "PK", "n.xlsx cannot be read as an .xlsx workbook"),
    ("n.csv.gz", NODES, "n.csv.gz cannot be read"),
    ("n.csv.gz", gzip.compress(NODES.encode())[:-12], "n.csv.gz cannot be read"),
    ("n.parquet", NODES, "n.parquet cannot be read"),
    ("n.parquet", as_parquet(id=[1.0, 2.0**60], text=["", ""], label=[1, 1]), "row 2: 'id' holds"),
    ("n.jsonl", as_json_lines() + '{"id": "cut', "n.jsonl, row 5: each line must be one JSON"),
    ("n.jsonl", '[{"id": 1}]', "n.jsonl, row 1: each line must be one JSON"),
    ("n.jsonl", as_json_lines([*ROWS, [1, "t", ["x", "y"]]]), "row 5: 'label' holds"),
    ("n.jsonl", as_json_lines([*ROWS, [1, "\ud83d", "x"]]), "row 5: 'text' holds half"),
]


@pytest.mark.parametrize(("name", "content", "cause"), BROKEN, ids=range(len(BROKEN)))
def test_a_broken_file_is_named_with_its_row_and_cause(read, name, content, cause):
    assert cause in refusal(read, content, name=name)


def test_a_missing_file(tmp_path):
    assert "none.csv does not exist" in refusal(read_graph, tmp_path / "none.csv", None)
    assert "is not a file" in refusal(read_graph, tmp_path, None)


@pytest.mark.parametrize("name", ["clean.csv", "lines.jsonl", "columns.parquet"])
def test_too_many_rows(read, monkeypatch, name):
    monkeypatch.setattr(assemble, "MAX_NODES", 3)
    assert "has 4 rows, and the limit is 3" in refusal(read, FORMS[name], name=name)


def test_too_many_bytes_packed_or_not(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    content = NODES.encode() + b"\n" * 1000
    assert "the limit" in refusal(read, content)
    assert "the limit" in refusal(read, gzip.compress(content), name="n.csv.gz")


def test_new_nodes_are_appended_unlabelled(read, write):
    old, _ = read("id,text,label,year\na,one,x,2001\nb,two,y,2002\n", "source,target\na,b\n")
    nodes = write("new.csv", "id,text,label\nc,three,z\nd,four,x\ne,five,\n")
    edges = write("links.csv", "source,target\nc,a\nd,c\nb,a\n")
    graph, checks = read_new_nodes(old, nodes, edges)
    assert graph.ids == list("abcde")
    assert (graph.classes, graph.labels.tolist()) == (["x", "y"], [0, 1, -1, -1, -1])
    assert graph.edges.tolist() == [[0, 1], [0, 2], [2, 3]]
    np.testing.assert_array_equal(graph.years, [2001, 2002, np.nan, np.nan, np.nan])
    assert [checks[name] for name in ("nodes", "edges", "isolated_nodes")] == [3, 2, 1]
    assert len(old) == 2
    again = write("again.csv", "id,text\nq,new\nb,old\n")
    assert "row 3: duplicate id 'b', also in the saved graph" in refusal(
        read_new_nodes, old, again, None
    )


def test_outliers(write):
    assert read_outliers(write("o.csv", "Label;Text\nx;a, b\n;c\n")) == (["a, b", "c"], ["x", ""])
    assert read_outliers(write("o.csv", 'text\n"a, b"\n\nc\n')) == (["a, b", "c"], ["", ""])
    assert "row 2: the text is empty" in refusal(read_outliers, write("o.csv", "label,text\nx,\n"))
    assert read_outliers(write("o.csv", 'sep=,\ntext,label\n"a\nb\nc",\n'))[0] == ["a\nb\nc"]
    assert read_outliers(write("o.tsv", 'text\n"a\nb\nc"\n'))[0] == ["a\nb\nc"]
    assert "no outliers" in refusal(read_outliers, write("o.csv", "text\n"))


cell = st.text(",;\t|\"'\\\n aé0.€😀", max_size=8).map(str.strip)
WRITERS = {
    "commas.csv": lambda rows: as_csv([HEADER, *rows]),
    "semicolons.csv": lambda rows: as_csv([HEADER, *rows], delimiter=";", lineterminator="\r\n"),
    "n.tsv": lambda rows: as_csv([HEADER, *rows], delimiter="\t", quoting=csv.QUOTE_ALL),
    "n.jsonl": as_json_lines,
    "n.parquet": parquet_rows,
}


@quick
@given(st.dictionaries(cell.filter(bool), cell, min_size=1), st.sampled_from(list(WRITERS)))
def test_any_ids_and_texts_come_back_exactly(read, text_of, name):
    graph, _ = read(WRITERS[name]([[*pair, "x"] for pair in text_of.items()]), name=name)
    assert (graph.ids, graph.texts) == (list(text_of), list(text_of.values()))


@settings(quick, max_examples=300)
@given(st.lists(st.text('",\na', max_size=4), min_size=1, max_size=4))
def test_careless_quoting_is_read_as_a_strict_parser_does_or_refused(read, texts):
    body = "".join(f"n{node},x,{text}\n" for node, text in enumerate(texts))
    try:
        graph, _ = read("id,label,text\n" + body)
    except InputError as error:
        assert ", row " in str(error) or ", line " in str(error)
        return
    rows = [row for row in csv.reader(io.StringIO(body), strict=True) if "".join(row).strip()]
    assert graph.texts == [row[2].strip() for row in rows]
