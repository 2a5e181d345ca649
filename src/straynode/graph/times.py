"""Dates in any common spelling, as fractional years. A column is read as a whole."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from straynode.errors import InputError
from straynode.graph.columns import Columns, counted, fold, show
from straynode.graph.spec import TableOptions

USUAL_NAMES = ("year", "time")
# Databases write their least or greatest date for none.
NO_TIME = re.compile(
    r"|-|#?n/?a|<na>|nan|nat|none|null|\\n|unknown|(?:0000-00-00|0001-01-01|9999-12-31).*", re.I
)
ODD_SHARE = 0.05  # of a usual column's cells may be no date
NUMBER = re.compile(r"(?!\d[.,]\d{3}$)-?\d+(?:[.,]\d+)?(?:e\+?\d+)?", re.I)  # not 2.020
DAY_AND_MONTH = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
MAY_BE_A_DATE = r"(?=.{4,60}$)(?:.*\d{4}|\D*\d\d?\W+\w+\W+\d\d|.*[a-zA-Z]{3}\W+\d\d)"
# What the parsers stumble over: Chinese dates, a zone's name after its offset (JavaScript, Java),
# the colon of web server logs, and Oracle's points in a time of day.
RESPELLINGS = {
    "[年月]": "-",
    "日": " ",
    r"(?:GMT|UTC)(?=[-+]\d)|\s*[(\[][^\d]+[)\]]$": "",
    r"(?<=/\d{4}):": " ",
    r"(-\d+ \d\d)\.(\d\d)\.(\d\d)\b": r"\1:\2:\3",
}
JIRA = "%d/%b/%y %I:%M %p"
DIGITS_ONLY = {6: "%Y%m", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
EXCEL_DAYS, EXCEL_DAY_OF_1970 = (20_000, 80_000), 25_569
UNIX_SECONDS = (3e8, 4.2e9)  # 1979 to 2103


@dataclass(frozen=True)
class _Reading:
    years: np.ndarray
    assumed: str = ""


def time_columns(options: TableOptions) -> tuple[str, ...]:
    if isinstance(options.time_column, str):
        return (options.time_column,)
    return USUAL_NAMES if options.time_column else ()


def read_times(nodes: Columns, options: TableOptions) -> tuple[np.ndarray | None, list[str]]:
    """Each node's time, with NaN where it has none, and notes. Only a named column must be read."""
    named, notes = isinstance(options.time_column, str), []
    for name in filter(nodes.cells.__contains__, time_columns(options)):
        encoded = nodes.cells[name].dictionary_encode()
        values, codes = encoded.dictionary.to_pylist(), np.asarray(encoded.indices)
        given = np.array([not NO_TIME.fullmatch(value) for value in values])
        if not given.any():
            continue
        # A column that is merely called `time` may hold durations.
        any_year = named or fold(name) == "year"
        reading = _read(encoded.dictionary.filter(given), any_year, options.day_first)
        years = np.full(len(values), np.nan)
        years[given] = reading.years
        if len(odd := np.flatnonzero((given & np.isnan(years))[codes])):
            example = show([values[codes[odd[0]]]])
            if named:
                raise _not_a_date(nodes, odd[0], name, example)
            where = f"{example} in row {nodes.rows[odd[0]]}"
            if len(odd) > ODD_SHARE * given[codes].sum():
                notes.append(f"The column {name!r} was ignored, as {where} is not a date.")
                continue
            notes.append(
                f"The column {name!r} has no readable date for {counted(len(odd), 'node')}, "
                f"such as {where}."
            )
        if reading.assumed:
            notes.append(f"The column {name!r} was read as {reading.assumed}.")
        return years[codes], notes
    return None, notes


def _not_a_date(nodes: Columns, index: int, name: str, example: str) -> InputError:
    return nodes.error(
        index,
        f"{example} in the column {name!r} is not a date or a year like the others; correct it, "
        "or name another column with `time_column`",
    )


def _read(cells: pa.Array, any_year: bool, day_first: bool | None) -> _Reading:
    values = cells.to_pylist()
    numeric = np.array([bool(NUMBER.fullmatch(value)) for value in values])
    years, assumed = np.full(len(values), np.nan), []
    if numeric.any():
        numbers = [float(value.replace(",", ".")) for value in cells.filter(numeric).to_pylist()]
        reading = _from_numbers(np.array(numbers), any_year and numeric.mean() >= 0.5)
        years[numeric] = reading.years
        assumed.append(reading.assumed)
    if not numeric.all():
        reading = _from_dates(cells.filter(~numeric).to_pylist(), day_first)
        years[~numeric] = reading.years
        assumed.append(reading.assumed)
    return _Reading(years, " and as ".join(filter(None, assumed)))


def _from_numbers(numbers: np.ndarray, any_year: bool) -> _Reading:
    """The one meaning that fits the most numbers. Its range tells each from the others."""

    def within(values: np.ndarray, low: float, high: float) -> np.ndarray:
        return np.where((low <= values) & (values <= high), values, np.nan)

    readings = [_Reading(within(numbers, *((-9999, 9999) if any_year else (1800, 2100))))]
    if not np.isnan(readings[0].years).any():
        return readings[0]
    import pandas as pd

    for digits, layout in DIGITS_ONLY.items():
        spelled = pd.Series(within(numbers, 19 * 10 ** (digits - 2), 21 * 10 ** (digits - 2)))
        dates = pd.to_datetime(
            spelled.dropna().map("{:.0f}".format), format=layout, errors="coerce"
        )
        readings.append(_Reading(_years(dates.reindex(spelled.index).to_numpy("datetime64[ms]"))))
    days = within(numbers, *EXCEL_DAYS) - EXCEL_DAY_OF_1970
    readings.append(_Reading(_since_1970(days * 86_400), "Excel's day numbers"))
    for power, unit in enumerate(("", "milli", "micro", "nano")):
        seconds = within(numbers / 1000**power, *UNIX_SECONDS)
        readings.append(_Reading(_since_1970(seconds), f"{unit}seconds since 1970"))
    return min(readings, key=lambda reading: np.isnan(reading.years).sum())


def _from_dates(values: list[str], day_first: bool | None) -> _Reading:
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    texts = pd.Series(values, dtype=object)
    for pattern, plain in RESPELLINGS.items():
        texts = texts.str.replace(pattern, plain, regex=True)
    values, assumed = _year_first(texts.tolist(), day_first)
    texts = pd.Series(values, dtype=object)
    left = texts[texts.str.match(MAY_BE_A_DATE)]
    years = np.full(len(values), np.nan)
    if left.empty:
        return _Reading(years)
    # One layout for all is many times faster than parsing each, which is left for the rest.
    guessed = guess_datetime_format(left.iloc[0]) if left.iloc[0][:4].isdigit() else None
    # Year, day, month is nobody's order, but is guessed for a date such as 2021-13-01.
    for layout in ("ISO8601", JIRA, *[guessed] * bool(re.match(r"%Y\W*%m", guessed or ""))):
        dates = pd.to_datetime(left, format=layout, errors="coerce", utc=True)
        years[left.index] = _years(dates.dt.tz_localize(None).to_numpy("datetime64[ms]"))
        left = left[dates.isna()]
    years[left.index] = _since_1970(np.array([_seconds(value) for value in left]))
    return _Reading(years, assumed)


def _year_first(values: list[str], day_first: bool | None) -> tuple[list[str], str]:
    """Rewrites dates such as 01/02/2024, in the one order that the column's other dates allow."""
    found = [match for match in map(DAY_AND_MONTH.search, values) if match]
    if not found:
        return values, ""
    assumed = ""
    if day_first is None:
        days_first, days_second = (sum(int(match[at]) > 12 for match in found) for at in (1, 3))
        day_first = days_first > days_second if days_first + days_second else found[0][2] != "/"
        if not days_first + days_second and any(int(m[1]) != int(m[3]) for m in found):
            assumed = (
                f"{'day before month' if day_first else 'month before day'}, which its dates "
                f"leave open; if not, set `day_first` to {str(not day_first).lower()}"
            )

    def rewrite(match: re.Match[str]) -> str:
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        year = match[4] if len(match[4]) == 4 else f"{19 if match[4] >= '69' else 20}{match[4]}"
        return f"{year}-{month:0>2}-{day:0>2}"

    return [DAY_AND_MONTH.sub(rewrite, value) for value in values], assumed


def _seconds(value: str) -> float:
    """Since 1970. A time of day with no year is no date, and an unknown zone is taken for UTC."""
    from dateutil.parser import parse

    try:
        moment = parse(value, default=datetime.min, tzinfos=lambda _, offset: offset or UTC)
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, ArithmeticError):
        return np.nan
    return seconds if moment.year >= 1000 else np.nan


def _since_1970(seconds: np.ndarray) -> np.ndarray:
    return _years(np.round(seconds * 1000).astype("datetime64[ms]"))


def _years(moments: np.ndarray) -> np.ndarray:
    year = moments.astype("datetime64[Y]")
    start, end = year.astype(moments.dtype), (year + 1).astype(moments.dtype)
    return 1970 + year.astype(np.int64) + (moments - start) / (end - start)
