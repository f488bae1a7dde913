"""Importing ratings as history, which interviews nobody."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from warmstart import limits
from warmstart.arrays import Ints
from warmstart.backend import Backend
from warmstart.catalogue import ItemChange
from warmstart.errors import InvalidInputError
from warmstart.events import History, Topic
from warmstart.log.interface import Message, message
from warmstart.ratings import Ratings
from warmstart.state.writes import chunks
from warmstart_console.feeding.feeder import check_scale, feeding
from warmstart_console.reading import Item, Reading

RATINGS_PER_EVENT = 1000
RATINGS_PER_WRITE = 50_000


class ByUser:
    """The rows of each user of a table."""

    def __init__(self, ratings: Ratings) -> None:
        self._user = ratings.user
        self.sizes = np.bincount(ratings.user, minlength=len(ratings.users))
        self._ends = self.sizes.cumsum()

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self._user, kind="stable").astype(np.int32)

    def __getitem__(self, user: int) -> Ints:
        return self._order[self._ends[user] - self.sizes[user] : self._ends[user]]


async def import_items(backend: Backend, items: Sequence[Item]) -> None:
    for chunk in chunks(items, limits.ITEMS_PER_REQUEST):
        await backend.change_items([_change(item) for item in chunk])


async def import_ratings(
    backend: Backend, reading: Reading, report: Callable[[float, float], None]
) -> None:
    ratings, by_user = reading.ratings, ByUser(reading.ratings)
    await backend.adopt_scale()
    check_scale(reading, (await backend.control.refresh()).scale)
    if by_user.sizes.max() > limits.RATINGS_PER_USER:
        raise InvalidInputError(
            f"user {ratings.users[by_user.sizes.argmax()]!r} has {by_user.sizes.max():,} ratings, "
            f"and the limit is {limits.RATINGS_PER_USER:,}"
        )
    await backend.control.update(lambda c, _: c.but(scale=c.scale or reading.scale))
    async with feeding(backend) as feeder:
        messages: list[Message] = []
        done = flushed = 0
        for user in np.flatnonzero(by_user.sizes).tolist():
            rows = _rows(ratings.where(by_user[user]))
            for chunk in chunks(rows, RATINGS_PER_EVENT):
                messages += _events(ratings.users[user], chunk)
            if (done := done + len(rows)) - flushed >= RATINGS_PER_WRITE or done == len(ratings):
                await feeder.send(Topic.RATINGS, messages)
                messages, flushed = [], done
                report(done, len(ratings))


Row = tuple[str, float | None, float, bool]


def _rows(own: Ratings) -> list[Row]:
    # A rating without a time counts as the oldest, so it never displaces one that was streamed.
    times = np.zeros(len(own)) if own.time is None else np.nan_to_num(own.time)
    return list(
        zip(
            [own.items[item] for item in own.item.tolist()],
            [None if math.isnan(rating) else rating for rating in own.rating.tolist()],
            times.clip(0, limits.LATEST_TIME).tolist(),
            [False] * len(own) if own.asked is None else own.asked.tolist(),
            strict=True,
        )
    )


def _events(user: str, rows: Sequence[Row]) -> Iterator[Message]:
    whole = message(user, History(type="history", user=user, ratings=list(rows)))
    if len(whole[2]) <= limits.EVENT_BYTES:
        yield whole
    else:
        yield from _events(user, rows[: len(rows) // 2])
        yield from _events(user, rows[len(rows) // 2 :])


def _change(item: Item) -> ItemChange:
    """A file that is silent on a title or on availability leaves it as it is."""
    change = ItemChange(id=item.id)
    if item.title:
        change["title"] = item.title
    if item.available is not None:
        change["available"] = item.available
    return change
