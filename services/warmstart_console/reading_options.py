"""The options that override what the file reader works out for itself."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import click

from warmstart.scale import Scale

SEPARATOR_NAMES = {"\t": "tab", " ": "space"}


@dataclass(frozen=True)
class ReadOptions:
    """Whatever is left unset is worked out from the file."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """From a role, such as `rating`, to a column's name or number. Empty means no column."""
    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    time_format: str | None = None
    scale: Scale | None = None
    drop_zeros: bool = False


def _columns(_context: object, _option: object, pairs: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in pair for pair in pairs):
        raise click.BadParameter("write ROLE=COLUMN, such as rating=stars or rating=3")
    return dict(pair.split("=", 1) for pair in pairs)


def _separator(text: str) -> str:
    spelled = {name: separator for separator, name in SEPARATOR_NAMES.items()} | {r"\t": "\t"}
    return spelled.get(text, text)


_OPTIONS = (
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="ROLE=COLUMN",
        callback=_columns,
        help="Which column is which, by name or number: rating=stars, user=2. `time=` is none.",
    ),
    click.option("--header/--no-header", default=None, help="Whether the first row is a header."),
    click.option("--separator", type=_separator, metavar="TEXT", help="Such as ';', tab or space."),
    click.option("--encoding", metavar="NAME", help="Such as utf-8 or cp1250."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option(
        "--time-format",
        metavar="FORMAT",
        help="day-first, month-first, seconds, milliseconds, spreadsheet, or a strptime pattern.",
    ),
    click.option("--scale", type=Scale.parse, metavar="LOW:HIGH", help="The range of the ratings."),
    click.option("--drop-zeros", is_flag=True, help="Leave out ratings of 0."),
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a click command, which receives them as `options: ReadOptions`."""

    @functools.wraps(command)
    def with_options(*arguments: Any, **values: Any) -> None:
        chosen = {option.name: values.pop(option.name) for option in fields(ReadOptions)}
        command(*arguments, options=ReadOptions(**chosen), **values)

    return functools.reduce(lambda inner, option: option(inner), reversed(_OPTIONS), with_options)


NO_OPTIONS = ReadOptions()
