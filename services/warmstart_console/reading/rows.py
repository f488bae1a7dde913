"""The columns of a table as arrays, with a verdict on every line."""

import reprlib
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from warmstart.arrays import Flags, Floats
from warmstart.errors import InvalidInputError
from warmstart.limits import LATEST_TIME
from warmstart_console.reading.columns import Coded, load_columns
from warmstart_console.reading.layout import Subject, find_layout
from warmstart_console.reading.rejected import NAMED_ROWS, Rejected
from warmstart_console.reading.table import Row, Table, holds_text
from warmstart_console.reading.times import find_spelling
from warmstart_console.reading_options import ReadOptions

Value = TypeVar("Value")

KEPT, SKIPPED, TOO_SHORT, TOO_LONG, TOTAL = range(5)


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
        self._numbers, self._texts = load_columns(table.database, self._query())
        self._verdict = self._numbers.pop("verdict")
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
        column = self._texts.pop(role)
        texts, codes = column.values, column.codes
        if self._table.names is None:
            texts = [text and text.strip() for text in texts]
        values: list[Value] = []
        faults: dict[str, list[int]] = {}
        for code, text in enumerate(texts):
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
        time = self._numbers.pop("time")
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

    def _query(self) -> str:
        columns, width = self.layout.columns, len(self.layout.sample)
        selected = [f'cells[{n + 1}] AS "{role}"' for role, n in columns.items() if role != "time"]
        if self.spelling:
            selected.append(f"""coalesce({self.spelling.seconds},
                CASE WHEN {holds_text("[cell]")} THEN 'inf' ELSE 'nan' END::DOUBLE) AS time""")
        totals = "('Total', 'TOTAL', 'total', 'Grand Total')"
        # The first test is cheap, and settles nearly every line.
        return f"""SELECT {", ".join(selected)}, CASE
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
                FROM ({self._table.query}))"""
