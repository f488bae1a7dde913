"""Catalogues."""

import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from warmstart.errors import InvalidInputError
from warmstart.limits import TITLE_LENGTH
from warmstart_console.reading import cells, roles
from warmstart_console.reading.formats import open_table
from warmstart_console.reading.layout import Sample, Subject, mostly
from warmstart_console.reading.rejected import warn_of_rejected
from warmstart_console.reading.rows import Rows
from warmstart_console.reading_options import NO_OPTIONS, ReadOptions
from warmstart_console.terminal import remarks

_CONTROLS = re.compile(r"[\x00-\x1f\x7f]+")


class Item(NamedTuple):
    id: str
    title: str | None
    available: bool | None
    """None where the file does not say."""


def read_items(path: Path, options: ReadOptions = NO_OPTIONS) -> list[Item]:
    """The last row for each id. Rejected rows are named on standard error."""
    with open_table(path, options) as table:
        rows = Rows(table, ITEMS, options)
        ids = rows.parse("id", cells.identifier, bad="")
        titles = rows.parse("title", _title, bad=None) if "title" in rows else None
        flag = partial(cells.flag, empty=True)
        available = rows.parse("available", flag, bad=False) if "available" in rows else None
        warn_of_rejected(path, rows.finish())
    if not titles and (ignored := rows.layout.ignored):
        remarks.print(
            f"{path}: no column is named title, among {rows.layout.labels(ignored)}; "
            "name one with warmstart import --items FILE --column title=NAME"
        )
    items = (
        Item(
            ids[line],
            titles[line] if titles else None,
            bool(available[line]) if available else None,
        )
        for line in np.flatnonzero(rows.kept).tolist()
    )
    return list({item.id: item for item in items}.values())


def read_items_beside_ratings(path: Path, options: ReadOptions) -> list[Item]:
    """The options describe the ratings, and only their encoding holds for the catalogue too."""
    try:
        return read_items(path, ReadOptions(encoding=options.encoding))
    except InvalidInputError as error:
        raise InvalidInputError(
            f"{error}\nA catalogue takes options when imported alone: warmstart import --items FILE"
        ) from None


def _title(text: str | None) -> str | None:
    if text and len(text) > TITLE_LENGTH:
        raise ValueError(f"is longer than {TITLE_LENGTH} characters")
    return _CONTROLS.sub(" ", text or "").strip() or None


def _by_position(sample: Sample) -> dict[str, int]:
    if len(sample) == 1:
        return {"id": 0}
    return {} if mostly(cells.is_number, sample[1]) else {"id": 0, "title": 1}


ITEMS = Subject("items", (roles.ID, roles.TITLE, roles.AVAILABLE), _by_position)
