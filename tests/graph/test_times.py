from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from straynode.errors import InputError
from straynode.graph.convert import to_graph
from straynode.graph.spec import TableOptions

DAYS = [datetime(2021, 3, 12), datetime(2024, 2, 1), datetime(2019, 12, 31)]
YEARS = [2021 + 70 / 365, 2024 + 31 / 366, 2019 + 364 / 365]


def read(times, name="time", **options):
    frame = pd.DataFrame({"id": range(len(times)), "text": "t", "label": "x", name: times})
    graph, checks = to_graph(frame, options=TableOptions(**options))
    return graph.years, " ".join(checks["notes"])


def seconds(day):
    return int(day.replace(tzinfo=UTC).timestamp())


LAYOUTS = [
    *("%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M:%S.%f+00:00", "%Y/%m/%d", "%Y%m%d"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y %H:%M", "%m/%d/%y %I:%M %p", "%d-%m-%Y", "%Y年%m月%d日"),
    *("%d %B %Y", "%b %d, %Y", "%d/%b/%y %I:%M %p", "%a, %d %b %Y %H:%M:%S GMT", "%d-%b-%y"),
    *("%d/%b/%Y:%H:%M:%S +0000", "%d-%b-%y %I.%M.%S.%f %p", "%Y/%m/%d %I:%M %p"),
    *("%a %b %d %Y 01:00:00 GMT+0100 (Central European Time)", "%Y-%m-%dT00:00Z[Europe/London]"),
]
OTHERS = {
    "seconds": seconds,
    "milliseconds": lambda day: seconds(day) * 1000,
    "nanoseconds": lambda day: seconds(day) * 10**9,
    "excel": lambda day: (day - datetime(1899, 12, 30)).days,
    "timestamp": pd.Timestamp,
    "zoned": lambda day: pd.Timestamp(day, tz="UTC").tz_convert("Asia/Tokyo"),
    "date": datetime.date,
}


@pytest.mark.parametrize("spelling", [*LAYOUTS, *OTHERS])
def test_every_spelling_gives_the_same_times(spelling):
    spell = OTHERS.get(spelling, lambda day: day.strftime(spelling))
    years, _ = read([*map(spell, DAYS), None] if spelling != "nanoseconds" else [*map(spell, DAYS)])
    np.testing.assert_allclose(years, [*YEARS, np.nan][: len(years)], rtol=0, atol=1e-9)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.lists(st.integers(0, 15_000), max_size=5), st.sampled_from(LAYOUTS))
def test_the_spelling_changes_no_time(offsets, layout):
    days = [datetime(1990, 1, 25) + timedelta(offset) for offset in [*offsets, 0]]
    np.testing.assert_array_equal(read([day.strftime(layout) for day in days])[0], read(days)[0])


def test_years_zones_and_gaps():
    np.testing.assert_array_equal(read(["2020", "NA", "2021.5"])[0], [2020, np.nan, 2021.5])
    np.testing.assert_array_equal(read(["2020-01-01", "0001-01-01 00:00"])[0], [2020, np.nan])
    np.testing.assert_array_equal(read([3, -44], "Year")[0], [3, -44])
    assert read(["2021-01-01T02:00+02:00", "1 Jan 2021 01:00 +0100"])[0].tolist() == [2021, 2021]


def test_an_open_order_of_day_and_month_is_said_and_can_be_set():
    years, notes = read(["01/02/2024", "2024-02-01"])
    assert years.tolist() == [2024 + 1 / 366, YEARS[1]]
    assert "month before day" in notes
    years, notes = read(["01/02/2024", "2024-02-01"], day_first=True)
    assert (years.tolist(), notes) == ([YEARS[1]] * 2, "")


@pytest.mark.parametrize(
    "times",
    [[12, 340], ["09:41", "17:05:09"], ["soon", "May"], ["2h 30m", "1.5"], [[1], [2]],
     ["13/01/2024", "01/13/2024"]],
)  # fmt: skip
def test_an_unrelated_column_is_ignored_unless_it_was_named(times):
    years, notes = read(times)
    assert years is None
    assert "The column 'time' was ignored" in notes
    if times != [12, 340]:
        with pytest.raises(InputError, match="'time'"):
            read(times, time_column="time")


def test_one_odd_cell_does_not_cost_the_column():
    years, notes = read(["2021-01-01"] * 30 + ["later"])
    np.testing.assert_array_equal(years, [2021] * 30 + [np.nan])
    assert "no readable date for 1 node, such as 'later'" in notes
