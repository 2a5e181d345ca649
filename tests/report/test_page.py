import re

from straynode.report.figures import Picture, panels
from straynode.report.page import Facts, Section, write_files, write_page
from straynode.report.tables import Table

MARKUP = "<script>{{ 6 * 7 }}</script>"


def picture(title):
    with panels() as (figure, axes):
        axes[0, 0].plot([1, 2])
        axes[0, 0].set_title(title)
    return Picture(title, figure, title, name="line")


def test_a_figure_keeps_text_as_it_is_and_has_the_same_bytes_each_time():
    first, second = (picture(r"$\broken_$ 日本") for _ in range(2))
    assert r"$\broken_$ 日本" in first.render("svg").decode()
    assert first.render("svg") == second.render("svg")
    assert first.render("pdf") == second.render("pdf")


def test_a_page_escapes_every_text_and_loads_nothing(tmp_path):
    table = Table(MARKUP, [MARKUP], [[MARKUP]], MARKUP, folded=True)
    section = Section(MARKUP, [MARKUP, Facts({MARKUP: MARKUP}), table, picture(MARKUP)])
    write_page(tmp_path / "page.html", MARKUP, [section], lead=MARKUP)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert page.count("&lt;script&gt;{{ 6 * 7 }}&lt;/script&gt;") == 14
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"]


def test_only_named_blocks_and_data_are_written(tmp_path):
    named, plain, data = (Table("T", ["a"], [[1]], name=name) for name in ("named", "", "data"))
    write_files([Section("S", ["text", named, plain], data=[data])], tmp_path, "tables")
    written = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.*")}
    assert written == {"data.tsv", "tables/named.tsv", "tables/named.md", "tables/named.tex"}
