"""Files of ratings."""

import math
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from warmstart.arrays import Floats, Ints
from warmstart.errors import TooLittleDataError
from warmstart.ratings import Ratings, infer_scale
from warmstart.scale import Scale
from warmstart_console.reading import cells, roles
from warmstart_console.reading.formats import open_table
from warmstart_console.reading.layout import Sample, Subject, mostly
from warmstart_console.reading.rejected import Rejected
from warmstart_console.reading.rows import Rows, index_ids
from warmstart_console.reading.times import DATE, looks_like_time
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
    """The column that was taken for each role."""
    superseded: int
    dropped_zeros: int


def read_ratings(path: Path, options: ReadOptions = NO_OPTIONS) -> Reading:
    given = os.environ.get("WARMSTART_SCALE")
    scale = options.scale or (Scale.parse(given) if given else None)
    with open_table(path, options) as table:
        rows = Rows(table, RATINGS, options)
        columns = {role: rows.layout.label(n) for role, n in rows.layout.columns.items()}
        if rows.spelling:
            columns["time"] += f" ({rows.spelling.name})"
        user = rows.parse("user", cells.identifier, bad="")
        item = rows.parse("item", cells.identifier, bad="")
        if _is_eachmovie(rows):
            rating, scale = _eachmovie_stars(rows), scale or EACHMOVIE_SCALE
            columns["rating"] += " (EachMovie scores, as stars)"
        else:
            rating = rows.numbers("rating", _rating)
            columns.pop("weight", None)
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
    (users, user_index), (items, item_index) = index_ids(user, kept), index_ids(item, kept)
    del user, item
    rating = rating[kept]
    time = None if time is None else time[kept]
    asked = None if asked is None else asked[kept]
    ratings = Ratings(users, items, user_index, item_index, rating, time, asked)
    latest = _latest_in_time_order(ratings)
    return Reading(
        path,
        latest,
        scale,
        rejected,
        table.format,
        columns,
        superseded=len(ratings) - len(latest),
        dropped_zeros=int(zeros.sum()),
    )


def _rating(text: str | None) -> float:
    return math.nan if text is None else cells.number(text)


def _scale_of(rating: Floats) -> Scale | None:
    try:
        return infer_scale(rating)
    except TooLittleDataError:
        return None


def _latest_in_time_order(ratings: Ratings) -> Ratings:
    """Rearranges the arrays in place, one at a time, so that no second table is ever held."""
    if ratings.time is not None:
        _rearrange(ratings, np.argsort(np.nan_to_num(ratings.time, nan=-1), kind="stable"))
    pair = ratings.user.astype(np.int64) * len(ratings.items)
    pair += ratings.item
    by_pair = np.argsort(pair, kind="stable")
    pair.sort()
    latest = np.ones(len(ratings), np.bool_)
    latest[by_pair[:-1][pair[1:] == pair[:-1]]] = False
    del pair, by_pair
    _rearrange(ratings, np.flatnonzero(latest))
    return ratings.where(slice(int(latest.sum())))


def _rearrange(ratings: Ratings, order: Ints) -> None:
    for column in (ratings.user, ratings.item, ratings.rating, ratings.time, ratings.asked):
        if column is not None:
            column[: len(order)] = column[order]


def _is_eachmovie(rows: Rows) -> bool:
    """Scores in fifths, beside a weight. Zeros and ones alone could be anyone's likes."""
    scores, weights = rows.layout.sample_of("rating"), rows.layout.sample_of("weight")
    fifths = rows.layout.header is None or any(map(_is_fraction, scores))
    return fifths and mostly(_is_score, scores) and mostly(_is_weight, weights)


def _eachmovie_stars(rows: Rows) -> Floats:
    """A weight below 1 marks "sounds awful", which counts as no stars."""

    def stars(text: str | None) -> float:
        if cells.number(text) not in EACHMOVIE_STARS:
            raise ValueError("is not one of EachMovie's scores: 0, 0.2 … 1")
        return EACHMOVIE_STARS[cells.number(text)]

    rating = rows.numbers("rating", stars)
    rating[rows.numbers("weight", cells.share) < 1] = 0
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
    misplaced = any(any(map(_is_fraction, ids)) or mostly(DATE.match, ids) for ids in sample[:2])
    if rated == [2] and not misplaced:
        columns["rating"] = 2
    return {role: n for role, n in columns.items() if n < len(sample)}


RATINGS = Subject(
    "ratings",
    (roles.USER, roles.ITEM, roles.RATING, roles.WEIGHT, roles.TIME, roles.ASKED),
    _by_position,
)
