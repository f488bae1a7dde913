"""How a column of times is spelled, as SQL that turns a cell into Unix seconds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from warmstart.errors import InvalidInputError
from warmstart_console.reading import roles
from warmstart_console.reading.cells import is_number, number
from warmstart_console.reading.layout import Layout, mostly
from warmstart_console.reading.table import Table, literal

CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?", re.IGNORECASE)
DATE = re.compile(r"\d{1,4}[-./]\d\d?[-./]\d|\d[ -][A-Za-z]{3}|[A-Za-z]{3} \d")
YEAR_LAST = r"^\s*(\d\d?)[-./](\d\d?)[-./]\d\d"
COMPACT = re.compile(r"(19|20)\d\d[01]\d[0-3]\d(\d{6})?")
SPREADSHEET_DAYS = (25_569, 73_051)
"""1970 and 2100, as spreadsheets number them."""

_NUMBER = "try_cast(replace(cell, ',', '.') AS DOUBLE)"
_UNITS = {
    "seconds": _NUMBER,
    "milliseconds": f"{_NUMBER} / 1000",
    "spreadsheet": f"round(({_NUMBER} - {SPREADSHEET_DAYS[0]}) * 86400)",
}
# Seconds down to nanoseconds. A number between two units lands after 2100, and is rejected.
_UNIX = f"""{_NUMBER} / CASE WHEN {_NUMBER} < 1e11 THEN 1 WHEN {_NUMBER} < 1e14 THEN 1e3
    WHEN {_NUMBER} < 1e17 THEN 1e6 ELSE 1e9 END"""
# The guards keep 01/02/03 from being read as the year 1, and British time as Bangladesh's.
_YEAR_FIRST = r"""CASE WHEN regexp_matches(cell, '^\s*\d{4}')
    AND upper(cell[-3:]) NOT IN ('AST', 'BST', 'CST', 'IST', 'SST') THEN epoch(coalesce(
    try_cast(regexp_replace(cell, '( \d\d:\d\d)([Z+-])', '\1:00\2') AS TIMESTAMPTZ),
    try_cast(regexp_replace(upper(cell), ' ([+-]\d)', '\1') AS TIMESTAMPTZ))) END"""
# Browsers put a comma after the date, and a narrow space before PM.
_UNPUNCTUATED = "replace(replace(cell, ', ', ' '), '\u202f', ' ')"
_CLOCKS = (
    *(" %H:%M:%S", "", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p"),
    *(" %H:%M:%S%z", " %H:%M:%S %z"),
)
_MONTH_NAMED = ("%d %b %Y", "%d-%b-%y", "%d-%b-%Y", "%b %d %Y", "%d %B %Y", "%B %d %Y")
_UNMISTAKABLE = (*_MONTH_NAMED, "%Y.%m.%d", "%Y-%m-%d", "%Y/%m/%d", "%a %d %b %Y", "%a %b %d %Y")
_WHOLE = ("%a %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y", "%a %b %d %H:%M:%S %z %Y")
_ORDERS = {"day-first": ("%d", "%m"), "month-first": ("%m", "%d")}


@dataclass(frozen=True)
class Spelling:
    name: str
    cell: str
    """SQL for the text of a row's time."""
    seconds: str
    """SQL for the time in the column `cell`, or NULL."""


def looks_like_time(text: str) -> bool:
    return number(text) >= 1e7 if is_number(text) else bool(DATE.search(text))


def find_spelling(table: Table, layout: Layout, chosen: str | None) -> Spelling:
    sample, cell = layout.sample_of("time"), _cell(layout)
    if chosen in _UNITS:
        return Spelling(chosen, cell, _UNITS[chosen])
    if chosen and chosen not in _ORDERS:
        if "%" not in chosen:
            known = ", ".join([*_ORDERS, *_UNITS])
            raise InvalidInputError(f"--time-format is {known} or a pattern such as %d.%m.%Y")
        return Spelling(chosen, cell, _parsed([chosen]))
    if mostly(COMPACT.fullmatch, sample):
        return Spelling("dates without separators", cell, _parsed(["%Y%m%d%H%M%S", "%Y%m%d"]))
    if table.format != "JSON" and mostly(_could_count_days, sample):
        raise InvalidInputError(
            f"the time {sample[0]} could be a spreadsheet's date or a number of seconds; "
            "say which with --time-format spreadsheet or --time-format seconds"
        )
    named = _parsed([date + clock for date in _UNMISTAKABLE for clock in _CLOCKS] + [*_WHOLE])
    if year_last := [text for text in sample if re.match(YEAR_LAST, text)]:
        order = chosen or _find_order(table, cell, year_last)
        dates = _parsed(_year_last_patterns(order, year_last[0]))
        return Spelling(f"dates, {order}", cell, f"coalesce({dates}, {_YEAR_FIRST}, {named})")
    if mostly(is_number, sample):
        return Spelling("Unix time", cell, f"coalesce({_UNIX}, {_YEAR_FIRST})")
    # Among dates, a small number is a slip or a year rather than a moment in 1970.
    unix = f"CASE WHEN {_NUMBER} >= 1e8 THEN {_UNIX} END"
    return Spelling("dates", cell, f"coalesce({_YEAR_FIRST}, {unix}, {named})")


def clock_column(layout: Layout) -> int | None:
    """Where the time of day is, if it has a column to itself beside the dates."""
    if not mostly(lambda text: DATE.search(text) and ":" not in text, layout.sample_of("time")):
        return None
    beside = roles.CLOCK.columns(layout.header) if layout.header else [layout.columns["time"] + 1]
    clocks = (
        n for n in beside if n in layout.ignored and mostly(CLOCK.fullmatch, layout.sample[n])
    )
    return next(clocks, None)


def _cell(layout: Layout) -> str:
    cell, clock = f"cells[{layout.columns['time'] + 1}]", clock_column(layout)
    return cell if clock is None else f"concat_ws(' ', trim({cell}), trim(cells[{clock + 1}]))"


def _could_count_days(text: str) -> bool:
    return is_number(text) and SPREADSHEET_DAYS[0] <= number(text) < SPREADSHEET_DAYS[1]


def _find_order(table: Table, cell: str, sample: Sequence[str]) -> str:
    """Day or month first, by the dates that can be read only one way."""
    orders = _orders_proven(sample)
    if not orders:
        dates = f"SELECT DISTINCT regexp_extract({cell}, '{YEAR_LAST}') FROM ({table.query})"
        orders = _orders_proven([date or "" for (date,) in table.database.sql(dates).fetchall()])
    if len(orders) != 1:
        raise InvalidInputError(
            f"a date such as {sample[0]} could have the day or the month first; "
            "say which with --time-format day-first or --time-format month-first"
        )
    return orders.pop()


def _orders_proven(dates: Sequence[str]) -> set[str]:
    matches = filter(None, (re.match(YEAR_LAST, date) for date in dates))
    pairs = {(int(match[1]), int(match[2])) for match in matches}
    return {
        "day-first" if first > second else "month-first"
        for first, second in pairs
        if 1 <= min(first, second) <= 12 < max(first, second) <= 31
    }


def _year_last_patterns(order: str, example: str) -> list[str]:
    """Those like the example come first, since each one that fails costs time."""
    marks = sorted("/.-", key=lambda mark: mark not in example[:4])
    dates = [mark.join([*_ORDERS[order], year]) for mark in marks for year in ("%y", "%Y")]
    return [date + clock for clock in _CLOCKS for date in dates]


def _parsed(patterns: Sequence[str]) -> str:
    """DuckDB is quickest with one pattern, so the likeliest is tried on its own."""
    attempts = (
        f"cell, {literal(patterns[0])}",
        f"{_UNPUNCTUATED}, [{', '.join(map(literal, patterns))}]",
    )
    return f"coalesce({', '.join(f'epoch(try_strptime({each}))' for each in attempts)})"
