"""The columns of a table as arrays, with a verdict on every line."""

import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from warmstart.arrays import Flags, Floats, Ints
from warmstart.errors import InvalidInputError
from warmstart.limits import LATEST_TIME
from warmstart_console.reading.layout import Subject, find_layout
from warmstart_console.reading.rejected import NAMED_ROWS, Rejected
from warmstart_console.reading.table import Row, Table, holds_text
from warmstart_console.reading.times import find_spelling
from warmstart_console.reading_options import ReadOptions

Value = TypeVar("Value")

KEPT, SKIPPED, TOO_SHORT, TOO_LONG, TOTAL = range(5)


@dataclass(frozen=True)
class Coded(Generic[Value]):
    """A column as its distinct values, and for each line the index of its own."""

    values: list[Value]
    codes: Ints

    def __getitem__(self, line: int) -> Value:
        return self.values[int(self.codes[line])]

    def compacted(self: "Coded[str]", kept: Flags) -> "Coded[str]":
        """With only the ids of kept lines, each once, shortest first so that numbers count up."""
        used = np.zeros(len(self.values), np.bool_)
        used[self.codes[kept]] = True
        ids = sorted(sorted(set(compress(self.values, used.tolist()))), key=len)
        places = {id: place for place, id in enumerate(ids)}
        return Coded(
            ids, np.array([places.get(id, -1) for id in self.values], np.int32)[self.codes]
        )


class Rows:
    """Arrays have one entry for each line of the file, and are meaningful where `kept`."""

    def __init__(self, table: Table, subject: Subject, options: ReadOptions) -> None:
        self.layout = find_layout(table, subject, options)
        self.spelling = (
            find_spelling(table, self.layout, options.time_format) if "time" in self else None
        )
        self._table, self._subject = table, subject
        self._reasons: list[tuple[str | None, str]] = [
            (None, ""),
            (None, ""),
            (None, "it has too few cells"),
            (None, "it has more cells than the table has columns"),
            (None, "it is a row of totals"),
        ]
        self._load()
        self._verdict = self._fetch("verdict")
        self._verdict[: self.layout.first_line - 1] = SKIPPED
        # Above the last row, "Total" is somebody's name.
        last = len(self._verdict) - 1 - np.argmax(self._verdict[::-1] != SKIPPED)
        self._verdict[:last][self._verdict[:last] == TOTAL] = KEPT

    def __contains__(self, role: str) -> bool:
        return role in self.layout.columns

    @property
    def kept(self) -> Flags:
        return np.asarray(self._verdict == KEPT)

    def parse(self, role: str, meaning: Callable[[str | None], Value], bad: Value) -> Coded[Value]:
        """Interpret each distinct text once, and reject the rows whose text means nothing."""
        database, column = self._table.database, f'"{role}"'
        database.execute(
            f"""CREATE TYPE {role}_text AS ENUM
            (SELECT DISTINCT {column} FROM lines WHERE {column} IS NOT NULL UNION SELECT '')"""
        )
        (texts,) = database.execute(f"SELECT enum_range(NULL::{role}_text)").fetchall()[0]
        # NULL takes the code after the last text.
        narrowest = f"UINT{8 * np.min_scalar_type(len(texts)).itemsize}"
        codes = self._fetch(
            f"coalesce(enum_code({column}::{role}_text), {len(texts)})::{narrowest}"
        )
        if self._table.names is None:
            texts = map(str.strip, texts)
        values: list[Value] = []
        faults: dict[str, list[int]] = {}
        for code, text in enumerate([*texts, None]):
            try:
                values.append(meaning(text))
            except ValueError as fault:
                values.append(bad)
                faults.setdefault(str(fault), []).append(code)
        for reason, faulty in faults.items():
            self.reject(np.isin(np.arange(len(values)), faulty)[codes], role, reason)
        return Coded(values, codes)

    def numbers(self, role: str, meaning: Callable[[str | None], float]) -> Floats:
        column = self.parse(role, meaning, bad=np.nan)
        return np.array(column.values, np.float64)[column.codes]

    def times(self) -> Floats | None:
        """Unix seconds. An empty cell is NaN, and no time at all is None."""
        if "time" not in self:
            return None
        time = self._fetch("time")
        self.reject(np.isinf(time), "time", "is not a date or a Unix time; see --time-format")
        self.reject((time < 0) | (time > LATEST_TIME), "time", "is not between 1970 and 2100")
        return time if (self.kept & ~np.isnan(time)).any() else None

    def reject(self, lines: Flags, role: str, reason: str) -> None:
        self._verdict[lines & self.kept] = len(self._reasons)
        self._reasons.append((role, reason))

    def skip(self, lines: Flags) -> None:
        self._verdict[lines & self.kept] = SKIPPED

    def finish(self) -> Rejected:
        """The account of rejected rows. A file with nothing else fails."""
        lines = np.flatnonzero(self._verdict > SKIPPED) + 1
        named = lines[:NAMED_ROWS].tolist()
        rows = self._table.rows(f"line IN {named}", len(named)) if named else []
        rejected = Rejected(len(lines), tuple((row.line, self._explain(row)) for row in rows))
        if not self.kept.any():
            raise InvalidInputError(f"it holds no usable {self._subject.name}\n{rejected}".strip())
        return rejected

    def _explain(self, row: Row) -> str:
        role, reason = self._reasons[self._verdict[row.line - 1]]
        if role is None:
            return row.fault or f"{reason}: {reprlib.repr(row.filled)}"
        text = (row.cells[self.layout.columns[role]] or "").strip()
        return f"the {role} {reprlib.repr(text)} {reason}" if text else f"the {role} {reason}"

    def _load(self) -> None:
        columns, width = self.layout.columns, len(self.layout.sample)
        selected = [f'cells[{n + 1}] AS "{role}"' for role, n in columns.items() if role != "time"]
        if self.spelling:
            selected.append(f"""coalesce({self.spelling.seconds},
                CASE WHEN {holds_text("[cell]")} THEN 'inf' ELSE 'nan' END::DOUBLE) AS time""")
        totals = "('Total', 'TOTAL', 'total', 'Grand Total')"
        # The first test is cheap, and settles nearly every line.
        self._table.database.execute(f"""CREATE TABLE lines AS SELECT {", ".join(selected)}, CASE
                WHEN len(cells) = {width} AND cells[1] >= '!' AND cells[1] NOT IN {totals}
                    THEN {KEPT}
                WHEN fault IS NOT NULL THEN {TOO_SHORT}
                WHEN {self._table.names is not None} AND len(cells) > 0 THEN {KEPT}
                WHEN NOT {holds_text("cells")} THEN {SKIPPED}
                WHEN len(cells) <= {max(columns.values())} THEN {TOO_SHORT}
                WHEN {holds_text(f"cells[{width + 1}:]")} THEN {TOO_LONG}
                WHEN cells[1] IN {totals} THEN {TOTAL}
                ELSE {KEPT} END::UTINYINT AS verdict
            FROM (SELECT *, {self.spelling.cell if self.spelling else "NULL"} AS cell
                FROM ({self._table.query}))""")

    def _fetch(self, expression: str) -> NDArray[Any]:
        found = self._table.database.sql(f"SELECT {expression} AS value FROM lines")
        return np.asarray(found.fetchnumpy()["value"])
