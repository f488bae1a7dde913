"""Where the rows of a table begin, and which column plays which role."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, takewhile

from warmstart.errors import InvalidInputError
from warmstart_console.reading.cells import is_number
from warmstart_console.reading.table import Row, Table
from warmstart_console.reading_options import ReadOptions

Sample = Sequence[Sequence[str]]
"""For each column, what its first rows hold."""


@dataclass(frozen=True)
class Role:
    name: str
    headings: tuple[str, ...]
    """Groups of usual names, surest first. Two columns of the same group are ambiguous."""
    required: bool = True

    def columns(self, header: Sequence[str]) -> list[int]:
        plain = [_plain(heading) for heading in header]
        for group in self.headings:
            if found := [column for column, name in enumerate(plain) if name in group.split()]:
                return found
        return []


@dataclass(frozen=True)
class Subject:
    """What a kind of file holds."""

    name: str
    roles: tuple[Role, ...]
    by_position: Callable[[Sample], dict[str, int]] = lambda _: {}
    """The roles that are plain to see in a file with no header."""


@dataclass(frozen=True)
class Layout:
    first_line: int
    header: Sequence[str]
    sample: Sample
    columns: Mapping[str, int]

    def label(self, column: int) -> str:
        named = self.header and self.header[column]
        return repr(named) if named else f"column {column + 1}"

    def labels(self, columns: Sequence[int] = ()) -> str:
        """Of those columns, or else of all."""
        return ", ".join(map(self.label, columns or range(len(self.sample))))

    @property
    def ignored(self) -> list[int]:
        """The columns that hold something and have no role."""
        return [
            n for n, texts in enumerate(self.sample) if texts and n not in self.columns.values()
        ]

    def sample_of(self, role: str) -> Sequence[str]:
        return self.sample[self.columns[role]] if role in self.columns else []


def mostly(test: Callable[[str], object], texts: Sequence[str]) -> bool:
    """Whether a column is of some kind, allowing for bad rows."""
    return sum(bool(test(text)) for text in texts) > len(texts) / 2


def find_layout(table: Table, subject: Subject, options: ReadOptions) -> Layout:
    if not table.head:
        faults = (f": line {row.line}: {row.fault}" for row in table.rows("fault NOT NULL", 1))
        raise InvalidInputError(f"it holds no {subject.name}{''.join(faults)}")
    layout = _find_rows(table, subject, options)
    return replace(layout, columns=_find_columns(layout, subject, options.columns))


def _find_rows(table: Table, subject: Subject, options: ReadOptions) -> Layout:
    """Pass over titles, comments and the header."""
    if table.names is not None:
        return Layout(1, table.names, _sample(table.head, len(table.names)), {})
    widths = Counter(len(row.cells) for row in table.head if len(row.filled) > 1)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    rows = list(dropwhile(lambda row: _is_title(row, width), table.head)) or table.head
    header = None if options.header is False else _find_header(rows, width, subject, options)
    if header is None:
        last_title = max((row.line for row in table.head if row.line < rows[0].line), default=0)
        return Layout(last_title + 1, [], _sample(rows, width), {})
    below = [row for row in table.head if row.line > header.line]
    if not below:
        raise InvalidInputError(f"it holds a header and no {subject.name}")
    return Layout(header.line + 1, _texts(header), _sample(below, len(header.cells)), {})


def _is_title(row: Row, width: int) -> bool:
    """A comment, or words alone on their row. A lone word with a digit in it is an id."""
    if row.filled[0].startswith(("# ", "```", "sep=")) and len(row.filled) < max(width, 2):
        return True
    return len(row.filled) == 1 < width and not re.fullmatch(r"\S*\d\S*", row.filled[0])


def _find_header(rows: list[Row], width: int, subject: Subject, options: ReadOptions) -> Row | None:
    """Of the rows above the first numbers, the one that names most roles."""
    given = {_plain(name) for name in options.columns.values() if name and not name.isdigit()}

    def roles_named(row: Row) -> int:
        usual = sum(bool(role.columns(_texts(row))) for role in subject.roles)
        return usual + len(given & set(map(_plain, row.filled)))

    def is_words(row: Row) -> bool:
        return len(row.filled) < min(width, 3) or not any(map(is_number, row.filled))

    above = list(takewhile(is_words, rows))
    best = max(above, key=roles_named, default=rows[0])
    # One usual name could be a film's title, unless it stands where a header would.
    in_place = above and (best is rows[0] or (width == 1 and len(above) < len(rows)))
    if roles_named(best) > 1 or (roles_named(best) and in_place):
        return best
    if options.header is None and width > 2 and rows[0].filled == list(map(str, range(width))):
        raise InvalidInputError(
            f"line {rows[0].line} could be numbering the columns; say --header or --no-header"
        )
    has_digits = [any(map(str.isdigit, "".join(row.filled))) for row in rows[:2]]
    return rows[0] if options.header or has_digits == [False, True] else None


def _find_columns(layout: Layout, subject: Subject, given: Mapping[str, str]) -> dict[str, int]:
    names = [role.name for role in subject.roles]
    if unknown := given.keys() - names:
        raise InvalidInputError(f"--column takes the roles {', '.join(names)}, not {min(unknown)}")
    columns = {role: _chosen(layout, role, name) for role, name in given.items() if name}
    if len(set(columns.values())) < len(columns):
        raise InvalidInputError("--column gives one column two roles")
    positions = {} if layout.header else subject.by_position(layout.sample)
    for role in subject.roles:
        usual = [positions[role.name]] if role.name in positions else role.columns(layout.header)
        found = [n for n in usual if role.name not in given and n not in columns.values()]
        if len(found) == 1:
            columns[role.name] = found[0]
        elif found or (role.required and role.name not in columns):
            raise InvalidInputError(
                f"cannot tell which column is the {role.name}, among {layout.labels(found)}; "
                f"say which with --column {role.name}=NAME or --column {role.name}=NUMBER"
            )
    if not columns:
        raise InvalidInputError(f"cannot tell which of {layout.labels()} holds the {subject.name}")
    return {name: columns[name] for name in names if name in columns}


def _chosen(layout: Layout, role: str, name: str) -> int:
    header = layout.header
    plain = [_plain(heading) for heading in header]
    if name in header:
        return header.index(name)
    if name.isdecimal() and 1 <= int(name) <= len(layout.sample):
        return int(name) - 1
    if plain.count(_plain(name)) == 1:
        return plain.index(_plain(name))
    raise InvalidInputError(f"--column {role}={name} names none of {layout.labels()}")


def _plain(heading: str) -> str:
    """
    >>> _plain("User-ID "), _plain("Rating (1–5)"), _plain("user_id:token")
    ('userid', 'rating', 'userid')
    """
    return re.sub(r"[(\[（:].*|[\W_]", "", heading.casefold())


def _texts(row: Row) -> list[str]:
    return [(cell or "").strip() for cell in row.cells]


def _sample(rows: Sequence[Row], width: int) -> Sample:
    texts = [_texts(row) for row in rows]
    return [[row[n] for row in texts if n < len(row) and row[n]] for n in range(width)]
