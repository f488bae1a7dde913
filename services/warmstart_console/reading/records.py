"""Formats that name their own columns: JSON Lines, JSON arrays and Parquet."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from warmstart.errors import InvalidInputError
from warmstart_console.reading.table import Cell, Row, Table, literal, spool

# Numbers stay text, so that the id 1.10 is not the id 1.1.
_DECODER = msgspec.json.Decoder(float_hook=str)


def open_parquet(database: duckdb.DuckDBPyConnection, path: Path) -> Table:
    source = f"read_parquet({literal(path)})"
    names = database.sql(f"FROM {source}").columns
    cells = ", ".join(f"coalesce(#{number}::TEXT, '')" for number, _ in enumerate(names, 1))
    query = f"SELECT [{cells}] AS cells, NULL::TEXT AS fault FROM {source}"
    return Table(database, query, "Parquet", names)


def open_json(database: duckdb.DuckDBPyConnection, path: Path) -> Table:
    names = list({name: None for _, record in _records(path) for name in record or ()})
    rows = (
        Row(line, [_cell(record.get(name, "")) for name in names])
        if record
        else Row(line, [], "it is not a JSON object with fields")
        for line, record in _records(path)
    )
    return Table(database, spool(rows, path.parent), "JSON", names)


def _records(path: Path) -> Iterator[tuple[int, dict[str, Any] | None]]:
    for line, value in _values(path):
        is_object = isinstance(value, dict)
        yield line, {name.lower(): cell for name, cell in value.items()} if is_object else None


def _values(path: Path) -> Iterator[tuple[int, Any]]:
    """Each value with its line or, in an array, its place."""
    with path.open("rb") as file:
        if file.peek().lstrip().startswith(b"["):
            try:
                yield from enumerate(_DECODER.decode(file.read()), 1)
            except msgspec.DecodeError as error:
                raise InvalidInputError(str(error)) from None
        for line, text in enumerate(file, 1):
            try:
                if text.strip():
                    yield line, _DECODER.decode(text.rstrip(b", \n"))
            except msgspec.DecodeError:
                yield line, None


def _cell(value: object) -> Cell:
    if value is None or isinstance(value, str):
        return value
    return msgspec.json.encode(value).decode()
