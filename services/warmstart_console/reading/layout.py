"""Where the rows of a table begin, and which column plays which role."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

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
    header: Sequence[str] | None
    sample: Sample
    columns: Mapping[str, int]

    def label(self, column: int) -> str:
        return repr(self.header[column]) if self.header else f"column {column + 1}"

    def sample_of(self, role: str) -> Sequence[str]:
        return self.sample[self.columns[role]] if role in self.columns else []


def mostly(test: Callable[[str], object], texts: Sequence[str]) -> bool:
    """Whether a column is of some kind, allowing for bad rows."""
    return sum(bool(test(text)) for text in texts) > len(texts) / 2


def find_layout(table: Table, subject: Subject, options: ReadOptions) -> Layout:
    if not table.head:
        raise InvalidInputError(f"it holds no {subject.name}")
    layout = _find_rows(table, subject, options)
    names = [role.name for role in subject.roles]
    if unknown := options.columns.keys() - names:
        raise InvalidInputError(f"--column takes the roles {', '.join(names)}, not {min(unknown)}")
    chosen = {role: _chosen(layout, role, name) for role, name in options.columns.items() if name}
    if len(set(chosen.values())) < len(chosen):
        raise InvalidInputError("--column gives one column two roles")
    positions = {} if layout.header else subject.by_position(layout.sample)
    columns: dict[str, int] = {}
    for role in subject.roles:
        if role.name in options.columns:
            found = [chosen[role.name]] if role.name in chosen else []
        else:
            found = role.columns(layout.header or [])
            found += [positions[role.name]] if role.name in positions else []
            found = [column for column in found if column not in chosen.values()]
        if len(found) > 1 or (role.required and not found):
            candidates = ", ".join(map(layout.label, found or range(len(layout.sample))))
            raise InvalidInputError(
                f"cannot tell which column is the {role.name}, among {candidates}; "
                f"say which with --column {role.name}=NAME or --column {role.name}=NUMBER"
            )
        columns |= dict.fromkeys([role.name], found[0]) if found else {}
    return replace(layout, columns=columns)


def _find_rows(table: Table, subject: Subject, options: ReadOptions) -> Layout:
    """Pass over titles, comments and the header."""
    if table.names is not None:
        return Layout(1, table.names, _sample(table.head, len(table.names)), {})
    widths = Counter(len(row.cells) for row in table.head if len(row.filled) > 1)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    rows = [row for row in table.head if not _is_title(row, width)] or table.head
    header = None if options.header is False else _find_header(rows, width, subject, options)
    if header is None:
        return Layout(rows[0].line, None, _sample(rows, width), {})
    below = [row for row in table.head if row.line > header.line]
    if not below:
        raise InvalidInputError(f"it holds a header and no {subject.name}")
    names = _texts(header)
    return Layout(header.line + 1, names, _sample(below, len(names)), {})


def _is_title(row: Row, width: int) -> bool:
    if row.filled[0].startswith(("# ", "```", "sep=")) and len(row.filled) < max(width, 2):
        return True
    return len(row.filled) == 1 < width and not is_number(row.filled[0])


def _find_header(rows: list[Row], width: int, subject: Subject, options: ReadOptions) -> Row | None:
    """Of the rows above the data, the one that names most roles."""

    def roles_named(row: Row) -> int:
        given = {_plain(name) for name in options.columns.values() if name and not name.isdigit()}
        usual = sum(bool(role.columns(_texts(row))) for role in subject.roles)
        return usual + len(given & set(map(_plain, row.filled)))

    above = []
    for row in rows:
        if len(row.filled) >= min(width, 3) and any(map(is_number, row.filled)):
            break
        above.append(row)
    best = max(above, key=roles_named, default=rows[0])
    if roles_named(best) > 1 or (above and roles_named(rows[0]) and best is rows[0]):
        return best
    first, *second = (any(map(str.isdigit, "".join(row.filled))) for row in rows[:2])
    return rows[0] if options.header or (not first and any(second)) else None


def _chosen(layout: Layout, role: str, name: str) -> int:
    header = list(layout.header or [])
    plain = [_plain(heading) for heading in header]
    if name in header:
        return header.index(name)
    if name.isdecimal() and 1 <= int(name) <= len(layout.sample):
        return int(name) - 1
    if plain.count(_plain(name)) == 1:
        return plain.index(_plain(name))
    present = ", ".join(map(layout.label, range(len(layout.sample))))
    raise InvalidInputError(f"--column {role}={name} names none of {present}")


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
