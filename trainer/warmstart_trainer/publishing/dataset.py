"""The stored ratings, imported and streamed alike, as one table."""

import math
from array import array
from dataclasses import replace

import numpy as np

from warmstart.arrays import Ints
from warmstart.ratings import Ratings
from warmstart.scale import Scale
from warmstart.state.profiles import Profiles


async def load_ratings(profiles: Profiles) -> Ratings:
    """In order of user and item id, so that the same ratings always train the same model."""
    users: list[str] = []
    items: dict[str, int] = {}
    sizes, item, rating, time, asked = array("i"), array("i"), array("d"), array("d"), array("b")
    async for profile in profiles.scan():
        users.append(profile.user)
        record = profile.record
        sizes.append(len(record))
        item.extend([items.setdefault(name, len(items)) for name in record])
        ratings, times, prompts = zip(*record.values(), strict=True)
        rating.extend([math.nan if value is None else value for value in ratings])
        time.extend(times)
        asked.extend(prompts)

    times_known = np.where(np.array(time) > 0, time, np.nan)  # An import without times stores 0.
    table = Ratings(
        sorted(users),
        sorted(items),
        np.repeat(_ranks(users), sizes),
        _ranks(list(items))[np.asarray(item)],
        np.asarray(rating),
        None if np.isnan(times_known).all() else times_known,
        np.asarray(asked).astype(bool),
    )
    return table.where(np.argsort(table.user.astype(np.int64) * len(items) + table.item))


def within(ratings: Ratings, scale: Scale) -> Ratings:
    """Without strays from before the scale was known, and without items that nobody rated."""
    sound = (ratings.rating >= scale.low) & (ratings.rating <= scale.high)
    rated = np.bincount(ratings.item[sound], minlength=len(ratings.items)) > 0
    kept = ratings.where(rated[ratings.item] & (sound | np.isnan(ratings.rating)))
    items = [name for name, keep in zip(ratings.items, rated.tolist(), strict=True) if keep]
    return replace(kept, items=items, item=(rated.cumsum(dtype=np.int32) - 1)[kept.item])


def _ranks(names: list[str]) -> Ints:
    order = sorted(range(len(names)), key=names.__getitem__)
    return np.argsort(order).astype(np.int32)
