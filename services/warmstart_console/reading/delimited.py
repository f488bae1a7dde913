"""Text with a separator between its cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

import duckdb

from warmstart.errors import InvalidInputError
from warmstart_console.reading.table import LONGEST_LINE, Row, Table, literal, spool
from warmstart_console.reading_options import SEPARATOR_NAMES

SEPARATORS = ("::", "\t", ";", ",", "|")
"""In a tie the earlier wins, since the later ones also occur inside cells."""
SELDOM_QUOTED = ("\t", "|")
SAMPLE_LINES = 200
QUOTED = re.compile(r'"[^"]*"')
SPACED_NUMBERS = re.compile(r"\s*\S+ +\S+ +-?\d")


def open_delimited(
    database: duckdb.DuckDBPyConnection, path: Path, encoding: str, separator: str | None
) -> Table:
    separator = separator or _find_separator(path)
    if separator == " " or (len(separator) == 1 and contains(path, b'"')):
        query = spool(_quoted_rows(path, separator), path.parent)
    else:
        # DuckDB skips blank lines unless it reads whole lines, and so loses the line numbers.
        query = f"""SELECT string_split(coalesce(text, ''), {literal(separator)}) AS cells,
                NULL::TEXT AS fault
            FROM read_csv({literal(path)}, columns = {{text: 'TEXT'}}, delim = e'\\n', quote = '',
                header = false, auto_detect = false, max_line_size = {LONGEST_LINE},
                buffer_size = {2 * LONGEST_LINE})"""
    name = SEPARATOR_NAMES.get(separator, repr(separator))
    return Table(database, query, f"{encoding} text, separated by {name}")


def _find_separator(path: Path) -> str:
    """The one that gives most lines the same number of cells."""
    with path.open(encoding="utf-8") as file:
        lines = [QUOTED.sub("0", line) for line in islice(filter(str.strip, file), SAMPLE_LINES)]

    def fit(separator: str) -> tuple[int, bool]:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return max(((times, count > 1) for count, times in counts.items()), default=(0, False))

    best = max(SEPARATORS, key=fit)
    spaced = sum(bool(SPACED_NUMBERS.match(line)) for line in lines)
    if spaced > len(lines) / 2 > fit(best)[0]:
        return " "
    return best if fit(best)[0] else ","


def contains(path: Path, byte: bytes) -> bool:
    with path.open("rb") as file:
        return any(byte in block for block in iter(partial(file.read, LONGEST_LINE), b""))


def _quoted_rows(path: Path, separator: str) -> Iterator[Row]:
    """Split by the rules of CSV. A stray quote costs its own line, never the lines after it."""
    if separator in '"\r\n':
        raise InvalidInputError(f"--separator cannot be {separator!r}")
    taken: list[str] = []
    again: list[str] = []
    line = 1

    def lines() -> Iterator[str]:
        for text in chain((again.pop() for _ in range(len(again))), file):
            taken.append(text)
            yield text.rstrip(" \n") + "\n"

    with path.open(encoding="utf-8") as file:
        while True:
            try:
                for cells in csv.reader(
                    lines(), delimiter=separator, skipinitialspace=True, strict=True
                ):
                    if len(taken) > 1 and all(_is_whole_row(t, separator, cells) for t in taken):
                        raise csv.Error("two stray quotes have paired up across rows")
                    yield Row(line, cells)
                    line += len(taken)
                    taken.clear()
                return
            except csv.Error:
                yield _irregular_row(line, taken[0].rstrip(" \n"), separator)
                line += 1
                again.extend(reversed(taken[1:]))
                taken.clear()


def _is_whole_row(text: str, separator: str, cells: list[str]) -> bool:
    return text.count(separator) == len(cells) - 1 > 0


def _irregular_row(line: int, text: str, separator: str) -> Row:
    """Databases escape a quote with a backslash, and tabbed files leave it as it is."""
    if '\\"' in text:
        with suppress(csv.Error):
            return Row(
                line, next(csv.reader([text], delimiter=separator, escapechar="\\", strict=True))
            )
    if separator in SELDOM_QUOTED and text.count('"') % 2 == 0:
        return Row(line, text.split(separator))
    return Row(line, [], "a quote is out of place or never closed")
