"""What every format is opened as: numbered lines of text cells, queried through DuckDB."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import duckdb
import msgspec

HEAD_LINES = 500
LONGEST_LINE = 2**21

Cell = str | None
"""None is JSON's null. An empty cell is the empty text."""


class Row(NamedTuple):
    line: int
    cells: Sequence[Cell]
    fault: str | None = None
    """Why the line could not be split into cells."""

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if cell and (text := cell.strip())]


@dataclass(frozen=True)
class Table:
    database: duckdb.DuckDBPyConnection
    query: str
    """Selects `cells` and `fault`. Its nth row is the file's nth line, blank lines included."""
    format: str
    names: Sequence[str] | None = None
    """The columns of a format that is written by programs and names them outside its rows."""

    @cached_property
    def head(self) -> list[Row]:
        """The first rows that hold anything, from which the layout is worked out."""
        rows = self.rows(f"fault IS NULL AND {holds_text('cells')}", HEAD_LINES)
        return [row for row in rows if row.filled]

    def rows(self, condition: str, limit: int) -> list[Row]:
        numbered = f"SELECT row_number() OVER () AS line, cells, fault FROM ({self.query})"
        found = self.database.execute(f"FROM ({numbered}) WHERE {condition} LIMIT {limit}")
        return [Row(*row) for row in found.fetchall()]


def literal(text: object) -> str:
    """The text as an SQL constant."""
    return str(duckdb.ConstantExpression(str(text)))


def holds_text(cells: str) -> str:
    return rf"regexp_matches(coalesce(array_to_string({cells}, ''), ''), '[^\s\pZ]')"


def spool(rows: Iterable[Row], scratch: Path) -> str:
    """Write out rows that a library has split, and return the `Table.query` that reads them."""
    path, encoder, written = scratch / "rows.jsonl", msgspec.json.Encoder(), 0
    with path.open("wb") as file:
        for line, cells, fault in rows:
            file.write(b'{"cells":[]}\n' * (line - written - 1))
            file.write(encoder.encode({"cells": cells, "fault": fault}) + b"\n")
            written = line
    return f"""FROM read_json({literal(path)}, format = 'newline_delimited',
        columns = {{cells: 'TEXT[]', fault: 'TEXT'}})"""
