"""Files of ratings."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from warmstart.arrays import Floats
from warmstart.errors import TooLittleDataError
from warmstart.ratings import Ratings, infer_scale
from warmstart.scale import Scale
from warmstart_console.reading import cells, roles
from warmstart_console.reading.columns import Coded
from warmstart_console.reading.formats import open_table
from warmstart_console.reading.latest import latest_in_time_order
from warmstart_console.reading.layout import Sample, Subject, mostly
from warmstart_console.reading.rejected import Rejected
from warmstart_console.reading.rows import Rows
from warmstart_console.reading.times import DATE, clock_column, looks_like_time
from warmstart_console.reading_options import NO_OPTIONS, ReadOptions

EACHMOVIE_STARS = {0.0: 0, 0.2: 1, 0.4: 2, 0.6: 3, 0.8: 4, 1.0: 5}
EACHMOVIE_WEIGHTS = (0.2, 0.5, 1.0)
EACHMOVIE_SCALE = Scale(0.0, 5.0)


@dataclass(frozen=True)
class Reading:
    """The ratings of a file in time order, the latest for each pair, and how they were read."""

    path: Path
    ratings: Ratings
    scale: Scale | None
    rejected: Rejected
    format: str
    columns: dict[str, str]
    """The column that was taken for each role, and those that were ignored."""
    superseded: int
    dropped_zeros: int


def read_ratings(path: Path, options: ReadOptions = NO_OPTIONS) -> Reading:
    given = os.environ.get("WARMSTART_SCALE")
    scale = options.scale or (Scale.parse(given) if given else None)
    with open_table(path, options) as table:
        rows = Rows(table, RATINGS, options)
        user = rows.parse("user", cells.identifier, bad="")
        item = rows.parse("item", cells.identifier, bad="")
        if _is_eachmovie(rows):
            rating, scale = _eachmovie_stars(rows), scale or EACHMOVIE_SCALE
        else:
            rating = rows.numbers("rating", _rating)
        time = rows.times()
        asked = None
        if "asked" in rows:
            asked = rows.numbers("asked", partial(cells.flag, empty=False)) == 1
        zeros = rows.kept & (rating == 0) & options.drop_zeros
        rows.skip(zeros)
        if scale := scale or _scale_of(rating[rows.kept]):
            outside = (rating < scale.low) | (rating > scale.high)
            rows.reject(outside, "rating", f"is outside the scale {scale}; see --scale")
        rejected, kept = rows.finish(), rows.kept
    # One array at a time, so that a second copy of a large file is never held.
    user, item = user.compacted(kept), item.compacted(kept)
    lines = latest_in_time_order(user.codes, item.codes, time, kept)
    user = Coded(user.values, user.codes[lines])
    item = Coded(item.values, item.codes[lines])
    rating = rating[lines]
    time = None if time is None else time[lines]
    asked = None if asked is None else asked[lines]
    return Reading(
        path,
        Ratings(user.values, item.values, user.codes, item.codes, rating, time, asked),
        scale,
        rejected,
        table.format,
        _understood(rows),
        superseded=int(kept.sum()) - len(lines),
        dropped_zeros=int(zeros.sum()),
    )


def _understood(rows: Rows) -> dict[str, str]:
    layout, ignored = rows.layout, rows.layout.ignored
    labels = {role: layout.label(column) for role, column in layout.columns.items()}
    if _is_eachmovie(rows):
        labels["rating"] += " (EachMovie scores, as stars)"
    elif labels.pop("weight", None):
        ignored.append(layout.columns["weight"])
    if (clock := clock_column(layout)) is not None:
        labels["time"] += f" and {layout.label(clock)}"
        ignored.remove(clock)
    if rows.spelling:
        labels["time"] += f" ({rows.spelling.name})"
    return labels | ({"ignored": layout.labels(ignored)} if ignored else {})


def _rating(text: str | None) -> float:
    return math.nan if text is None else cells.number(text)


def _scale_of(rating: Floats) -> Scale | None:
    try:
        return infer_scale(rating)
    except TooLittleDataError:
        return None


def _is_eachmovie(rows: Rows) -> bool:
    """Scores in fifths, beside a weight. Zeros and ones alone could be anyone's likes."""
    scores, weights = rows.layout.sample_of("rating"), rows.layout.sample_of("weight")
    fifths = not rows.layout.header or any(map(_is_fraction, scores))
    return fifths and mostly(_is_score, scores) and mostly(_is_weight, weights)


def _eachmovie_stars(rows: Rows) -> Floats:
    """A weight below 1 marks "sounds awful", which counts as no stars."""

    def stars(text: str | None) -> float:
        if cells.number(text) not in EACHMOVIE_STARS:
            raise ValueError("is not one of EachMovie's scores: 0, 0.2 … 1")
        return EACHMOVIE_STARS[cells.number(text)]

    rating = rows.numbers("rating", stars)
    weight = rows.parse("weight", cells.share, bad=1.0)
    rating[np.less(weight.values, 1)[weight.codes]] = 0
    return rating


def _is_score(text: str) -> bool:
    return cells.is_number(text) and cells.number(text) in EACHMOVIE_STARS


def _is_weight(text: str) -> bool:
    return cells.is_number(text) and cells.number(text) in EACHMOVIE_WEIGHTS


def _is_fraction(text: str) -> bool:
    return cells.is_number(text) and not cells.number(text).is_integer()


def _could_be_rating(text: str) -> bool:
    return cells.is_number(text) and abs(cells.number(text)) <= 100


def _by_position(sample: Sample) -> dict[str, int]:
    """User, item, rating and perhaps a time, unless the values suggest another order."""
    timed = [n for n in range(2, len(sample)) if mostly(looks_like_time, sample[n])]
    columns = {"user": 0, "item": 1} | ({"time": timed[0]} if timed else {})
    rated = [n for n in range(2, len(sample)) if mostly(_could_be_rating, sample[n])]
    weighted = rated == [2, 3] and mostly(_is_score, sample[2]) and mostly(_is_weight, sample[3])
    if weighted and (timed or any(map(_is_fraction, sample[2]))):
        return columns | {"rating": 2, "weight": 3}
    if rated == [2] and not _in_another_order(*sample[:3]):
        columns["rating"] = 2
    return {role: n for role, n in columns.items() if n < len(sample)}


def _in_another_order(users: Sequence[str], items: Sequence[str], ratings: Sequence[str]) -> bool:
    """Ids are neither fractions nor dates, and whole ratings have fewer levels than items do."""
    if any(any(map(_is_fraction, ids)) or mostly(DATE.match, ids) for ids in (users, items)):
        return True
    levels = set(map(str, range(11)))
    return set(items) <= levels and len(set(filter(str.isdigit, ratings))) > len(levels)


RATINGS = Subject(
    "ratings",
    (roles.USER, roles.ITEM, roles.RATING, roles.WEIGHT, roles.TIME, roles.ASKED),
    _by_position,
)
