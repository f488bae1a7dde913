"""Spreadsheets."""

from pathlib import Path

import duckdb
from python_calamine import CalamineWorkbook

from warmstart.errors import InvalidInputError
from warmstart_console.reading.table import Row, Table, spool


def open_workbook(database: duckdb.DuckDBPyConnection, path: Path, chosen: str | None) -> Table:
    """The chosen sheet, or else the only one that holds a table."""
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        }
    tables = [name for name, sheet in sheets.items() if sheet.height > 1 and sheet.width > 1]
    names = [chosen] if chosen else tables or list(sheets)
    if len(names) != 1 or names[0] not in sheets:
        raise InvalidInputError(f"choose one of its sheets with --sheet: {', '.join(sheets)}")
    sheet = sheets[names[0]]
    _, margin = sheet.start or (0, 0)
    rows = (
        Row(line, [_as_shown(value) for value in values[margin:]])
        for line, values in enumerate(sheet.to_python(skip_empty_area=False), 1)
    )
    return Table(database, spool(rows, path.parent), f"workbook, sheet {sheet.name!r}")


def _as_shown(value: object) -> str:
    """A spreadsheet holds the id 7 as the number 7.0."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
