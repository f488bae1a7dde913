"""A table of ratings, as files give it and the trainer takes it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from warmstart.arrays import Flags, Floats, Ints
from warmstart.errors import TooLittleDataError
from warmstart.scale import Scale

STRAY_SHARE = 0.005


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

    def where(self, rows: Flags | Ints) -> Ratings:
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
    """The range of the ratings, less strays: rare values that lie far outside the rest.

    >>> infer_scale(np.array([1, 2, 3, 4, 5] * 20 + [55.0]))
    Scale(low=1.0, high=5.0)
    """
    rating = rating[~np.isnan(rating)]
    if not len(rating) or rating.min() == rating.max():
        raise TooLittleDataError(
            "the ratings do not differ, so their scale is unknown; set WARMSTART_SCALE, as in 1:5"
        )
    rare = int(STRAY_SHARE * len(rating)) + (len(rating) >= 10)
    low, high = np.partition(rating, [rare, -1 - rare])[[rare, -1 - rare]]
    reach = 1.5 * (high - low) if high > low else np.inf
    usual = rating[(rating >= low - reach) & (rating <= high + reach)]
    return Scale(float(usual.min()), float(usual.max()))
