"""A table of ratings, as files give it and the trainer takes it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from warmstart.arrays import Flags, Floats, Ints
from warmstart.errors import TooLittleDataError
from warmstart.scale import Scale

USUAL_TOPS = (5, 10, 100)
STRAY_SHARE, DETACHED_SHARE, FAR_SHARE = 0.005, 0.03, 0.1
"""How common strays may be: just past the top, beyond a gap, and at twice the top or more."""
FEW_RATINGS = 50


@dataclass(frozen=True)
class Ratings:
    """One row for each user and item. `user` and `item` index the lists of ids."""

    users: list[str]
    items: list[str]
    user: Ints
    item: Ints
    rating: Floats
    """NaN is the answer "not seen"."""
    time: Floats | None = None
    """Unix seconds, or None where the source has no times. NaN is one unknown time."""
    asked: Flags | None = None
    """Whether a questionnaire prompted the row. None means that it prompted none."""

    def __len__(self) -> int:
        return len(self.rating)

    def where(self, rows: Flags | Ints | slice) -> Ratings:
        """Those rows. The lists of ids, and so the indices, stay as they are."""
        return replace(
            self,
            user=self.user[rows],
            item=self.item[rows],
            rating=self.rating[rows],
            time=None if self.time is None else self.time[rows],
            asked=None if self.asked is None else self.asked[rows],
        )


def infer_scale(rating: Floats) -> Scale:
    """The range of the ratings, less strays, widened to the ends that people give their scales.

    >>> infer_scale(np.array([1, 2, 3, 4, 5] * 20 + [55.0]))
    Scale(low=1.0, high=5.0)
    >>> infer_scale(np.array([2, 4, 3.5]))
    Scale(low=0.5, high=5.0)
    """
    values, counts = np.unique(rating, return_counts=True)
    values, counts = values[~np.isnan(values)], counts[~np.isnan(values)]
    if len(values) < 2:
        raise TooLittleDataError(
            "the ratings do not differ, so their scale is unknown; set WARMSTART_SCALE, as in 1:5"
        )
    usual = values[~_strays(values, counts)]
    low, high = float(usual[0]), max(math.ceil(usual[-1]), 1)
    if high > 1 and counts.sum() < FEW_RATINGS:
        high = next((top for top in USUAL_TOPS if top >= high), high)
    if low > 0 and high == 5 and not (usual % 0.5).any() and (usual % 1).any():
        low = 0.5  # Half stars begin there, although few ratings are that low.
    elif low != 0.5 or high == 1:
        low = min(math.floor(low), 1 if 1 < high <= 10 else 0)
    return Scale(float(low), float(high))


def _strays(values: Floats, counts: Ints) -> Flags:
    """Rare values past a usual top, and a rare -1. The farther out, the less rare they need be."""
    total = counts.sum()

    def rare(which: Flags, share: float) -> bool:
        return bool(counts[which].sum() <= max(share * total, total >= 4))

    strays = np.zeros(len(values), np.bool_)
    for top in reversed(USUAL_TOPS):
        past = np.abs(values) > top
        nearest = np.abs(values[past]).min(initial=math.inf) / top
        share = DETACHED_SHARE if nearest >= 1.4 else STRAY_SHARE
        if rare(past, FAR_SHARE) if nearest >= 2 else counts[past].sum() <= share * total:
            strays = past
    stars = values[~strays & (values >= 0)]
    if len(stars) and stars[-1] > 2 and not (stars % 0.5).any() and rare(values < 0, STRAY_SHARE):
        strays |= values < 0
    return strays
