import openpyxl
import pandas as pd
import pytest

from straynode.errors import InputError
from straynode.graph.columns import Wanted
from straynode.graph.formats import read_columns
from straynode.graph.ids import match_ids
from straynode.graph.spec import TableOptions
from straynode.report.export import SUFFIXES, write_table

IDS = ["007", "1e5", "=1+1", "{=A1}", "<r>a & b</r>", "http://a.test", "bell\x07 é", "1-2"]
FRAME = pd.DataFrame({"id": IDS, "flagged": [True, False] * 4, "score": [0.25, None] * 4})


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_table_comes_back_as_it_was_written(tmp_path, suffix):
    write_table(FRAME, path := tmp_path / f"queue{suffix}")
    cells = read_columns(path, Wanted(tuple(FRAME.columns), (), 100), TableOptions()).cells
    assert match_ids(cells["id"], IDS)[0].tolist() == list(range(len(IDS)))
    assert cells["flagged"].to_pylist() == ["true", "false"] * 4
    assert cells["score"].to_pylist() == ["0.25", ""] * 4


def test_a_workbook_holds_text_as_text_and_is_the_same_each_time(tmp_path):
    for name in ("a.xlsx", "b.xlsx"):
        write_table(FRAME, tmp_path / name)
    assert (tmp_path / "a.xlsx").read_bytes() == (tmp_path / "b.xlsx").read_bytes()
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert {(cell.data_type, cell.number_format) for cell in sheet["A"]} == {("s", "@")}
    assert [cell.value for cell in sheet[4]] == ["=1+1", True, 0.25]


def test_a_text_too_long_for_a_cell_is_refused_and_the_old_file_stays(tmp_path):
    (path := tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(InputError, match="row 2: a cell cannot hold 40,000"):
        write_table(pd.DataFrame({"id": ["a" * 40_000]}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_node_s_text_is_cut_to_fit_a_cell_and_says_so(tmp_path):
    write_table(pd.DataFrame({"text": ["a" * 40_000, "b"]}), tmp_path / "a.xlsx")
    long, short = pd.read_excel(tmp_path / "a.xlsx")["text"]
    assert (len(long), short) == (32_767, "b") and long.endswith("from 40,000 characters]")
