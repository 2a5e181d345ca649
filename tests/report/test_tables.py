import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from straynode.report.tables import Number, Table, inert, mean_spread, write_delimited


def read(path, delimiter):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_the_spread_is_the_sample_standard_deviation_and_one_value_has_none():
    assert str(mean_spread([1, 2, 6])) == "3.0 ± 2.6"
    assert str(mean_spread([-0.04])) == "0.0"
    assert mean_spread([]) is None


def test_tsv_has_numbers_in_every_figure_and_nothing_where_nothing_ran(tmp_path):
    rows = [["=1+1", Number(-1.54, 0.71, best=True), -3], ["a\tb\nc", None, float("nan")]]
    Table("T", ["@name", "gain", "count"], rows, name="t").write(tmp_path)
    assert read(tmp_path / "t.tsv", "\t") == [
        ["'@name", "gain", "gain ±", "count"],
        ["'=1+1", "-1.5", "0.7", "-3"],
        ["a b c", "", "", ""],
    ]


@pytest.mark.parametrize("text", ["=A1", "+A1", "-1+A1", "@SUM(1)", " =A1", "\t=A1", "\r=A1"])
def test_formulas_are_made_text(text):
    assert inert(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-5", "-0.25", "-1e-3", "a=b", ""])
def test_numbers_and_plain_text_are_left_alone(text):
    assert inert(text) == text


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.text('a=-,"\t\r\n é'), min_size=2, max_size=4))
def test_no_text_breaks_out_of_its_cell(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    write_delimited(path, [cells])
    assert read(path, ",") == [[inert(cell) for cell in cells]]


def test_markup_in_names_is_escaped_in_every_format():
    table = Table("50% of $x", ["a|b", "n"], [["[<i>_&\\", Number(2, 1, best=True)], ["-", None]])
    assert r"| a\|b | n |" in table.markdown()
    assert r"| \[\<i\>\_\&\\ | **2.0 ± 1.0** |" + "\n| - |  |" in table.markdown()
    assert r"\caption{50\% of \$x.}" in table.latex()
    assert (
        r"{[}\textless{}i\textgreater{}\_\&\textbackslash{} & \textbf{2.0 $\pm$ 1.0} \\"
        in table.latex()
    )
    assert '>[&lt;i&gt;_&amp;\\</td><td class="number"><b>2.0 ± 1.0</b></td>' in table.html()
