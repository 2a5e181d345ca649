from argparse import ArgumentParser

from straynode.cli import options
from straynode.graph.spec import TableOptions


def test_each_reading_option_sets_its_key():
    options.add_table(parser := ArgumentParser(), labels=True)
    given = "--missing-label - --missing-label -1 --keep-label NA --time-column At --month-first"
    assert options.table_options(parser.parse_args([])) == {}
    assert TableOptions(
        **options.table_options(parser.parse_args([*given.split(), "--quotes"]))
    ) == (
        TableOptions(
            missing_labels=["-", "-1"],
            keep_labels=["NA"],
            time_column="At",
            day_first=False,
            quotes=True,
        )
    )


def test_notes_name_options_in_place_of_keys():
    note = "Name it with `keep_labels`, or set `day_first` to true."
    assert options.with_options(note) == "Name it with --keep-label, or set --day-first."
