"""Catalogues."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from warmstart.limits import TITLE_LENGTH
from warmstart_console.reading import cells, roles
from warmstart_console.reading.formats import open_table
from warmstart_console.reading.layout import Sample, Subject, mostly
from warmstart_console.reading.rejected import warn_of_rejected
from warmstart_console.reading.rows import Rows
from warmstart_console.reading_options import NO_OPTIONS, ReadOptions


class Item(NamedTuple):
    id: str
    title: str | None
    available: bool


def read_items(path: Path, options: ReadOptions = NO_OPTIONS) -> list[Item]:
    """The last row for each id. Rejected rows are named on standard error."""
    with open_table(path, options) as table:
        rows = Rows(table, ITEMS, options)
        ids = rows.parse("id", cells.identifier, bad="")
        titles = rows.parse("title", _title, bad=None) if "title" in rows else None
        available = np.ones(len(ids.codes))
        if "available" in rows:
            available = rows.numbers("available", partial(cells.flag, empty=True))
        warn_of_rejected(path, rows.finish())
    items = (
        Item(ids[line], titles[line] if titles else None, bool(available[line]))
        for line in np.flatnonzero(rows.kept).tolist()
    )
    return list({item.id: item for item in items}.values())


def _title(text: str | None) -> str | None:
    if text and len(text) > TITLE_LENGTH:
        raise ValueError(f"is longer than {TITLE_LENGTH} characters")
    return text or None


def _by_position(sample: Sample) -> dict[str, int]:
    """The id, then the first column of words."""
    worded = [
        n for n, texts in enumerate(sample) if mostly(lambda t: not cells.is_number(t), texts)
    ]
    if len(sample) == 1:
        return {"id": 0}
    return next(({"id": 0, "title": n} for n in worded if n), {})


ITEMS = Subject("items", (roles.ID, roles.TITLE, roles.AVAILABLE), _by_position)
