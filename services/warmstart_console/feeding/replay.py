"""Streaming a log of votes in time order, as they are or as answers to the service's questions."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from typing import TypeAlias

import numpy as np
from xxhash import xxh3_128_hexdigest

from warmstart import limits
from warmstart.arrays import Ints
from warmstart.errors import InvalidInputError
from warmstart.events import Close, Opening, Rating, Reward, Topic
from warmstart.log.interface import Message, message
from warmstart.ratings import Ratings
from warmstart_console.feeding.feeder import Feeder
from warmstart_console.feeding.history import ByUser
from warmstart_console.feeding.quiet import QuietUsers

VOTES_AT_ONCE = 10_000

Opener: TypeAlias = Callable[[Sequence[str]], Awaitable[Sequence[Opening]]]


async def paced(ratings: Ratings, speed: float | None) -> AsyncIterator[tuple[Ints, float]]:
    """The rows in turn, as they fall due, with the log's time. A quiet stretch gives no rows."""
    if speed and (ratings.time is None or np.isnan(ratings.time).any()):
        raise InvalidInputError("--speed needs a time on every rating")
    start, began = 0, time.monotonic()
    while start < len(ratings):
        end, clock = min(start + VOTES_AT_ONCE, len(ratings)), 0.0
        if speed and ratings.time is not None:
            clock = ratings.time[0] + (time.monotonic() - began) * speed
            if (due := int(np.searchsorted(ratings.time, clock, side="right"))) <= end:
                end = due
            else:
                clock = ratings.time[end - 1]
        yield np.arange(start, end), clock
        if end == start:
            await asyncio.sleep(0.02)
        start = end


def votes(ratings: Ratings, rows: Ints) -> Iterator[Rating]:
    some = ratings.where(rows)
    times = [math.nan] * len(some) if some.time is None else some.time.clip(0).tolist()
    columns = some.user.tolist(), some.item.tolist(), some.rating.tolist(), times
    for user, item, rating, at in zip(*columns, strict=True):
        vote: Rating = {
            "user": ratings.users[user],
            "item": ratings.items[item],
            "rating": None if math.isnan(rating) else rating,
        }
        if not math.isnan(at):
            vote["time"] = at
        yield vote


def rewards(
    ratings: Ratings, rows: Ints, experiment: str, arms: Sequence[str], liked: float
) -> list[Message]:
    """A vote on an arm is a reward of 1 if it is a like. A second replay counts nothing twice."""
    offered, messages = set(arms), []
    for vote in votes(ratings, rows):
        if vote["item"] in offered and vote["rating"] is not None:
            name = xxh3_128_hexdigest(repr(vote).encode())
            earned = float(vote["rating"] >= liked)
            reward = Reward(id=name, experiment=experiment, arm=vote["item"], reward=earned)
            messages.append(message(name, reward))
    return messages


class AsLogged:
    """Each vote as it is, and a closing event whenever a user has been quiet."""

    def __init__(self, feeder: Feeder, ratings: Ratings) -> None:
        self._feeder = feeder
        self._ratings = ratings
        self._quiet = QuietUsers(feeder.backend.settings.quiet_seconds)
        self._now = 0.0

    async def send(self, rows: Ints, clock: float) -> None:
        messages: list[Message] = []
        for vote in votes(self._ratings, rows):
            self._now = vote.get("time", self._now)
            messages += self._closes(self._now)
            self._quiet.hear(vote["user"], self._now)
            messages.append(message(vote["user"], vote))
        await self._feeder.send(Topic.RATINGS, [*messages, *self._closes(clock)])

    async def finish(self) -> None:
        await self._feeder.send(Topic.RATINGS, self._closes(math.inf))

    def _closes(self, now: float) -> list[Message]:
        return [message(user, Close(type="close", user=user)) for user in self._quiet.due(now)]


class AsInterviews:
    """At their first vote a user is interviewed from all their votes. The rest follow."""

    def __init__(self, feeder: Feeder, ratings: Ratings, opener: Opener | None = None) -> None:
        self._feeder = feeder
        self._ratings = ratings
        self._opener = opener
        self._by_user = ByUser(ratings)
        self._met = np.zeros(len(ratings.users), dtype=bool)
        self._answered = np.zeros(len(ratings), dtype=bool)

    async def send(self, rows: Ints, clock: float) -> None:
        users = np.unique(self._ratings.user[rows])
        if len(newcomers := users[~self._met[users]]):
            self._met[newcomers] = True
            await self._interview(newcomers.tolist())
        await self._send(list(votes(self._ratings, rows[~self._answered[rows]])))

    async def finish(self) -> None:
        """Every interview has ended by itself."""

    async def _interview(self, users: list[int]) -> None:
        ratings, backend = self._ratings, self._feeder.backend
        known = {ratings.users[user]: self._history(user) for user in users}
        names = list(known)
        openings = await self._opener(names) if self._opener else [Opening(user=u) for u in names]
        starts = [message(each["user"], {"type": "start", **each}) for each in openings]
        await self._feeder.send(Topic.RATINGS, starts)
        # Bounded, since the answers of a forgotten user are ignored and would never end it.
        for _ in range(2 * limits.STAGES):
            await self._feeder.wait(Topic.RATINGS)
            profiles = await backend.profiles.get(names)
            asked = {u: i.questions for u in names if (i := profiles[u].open_interview)}
            if not (names := list(asked)):
                break
            await self._send([vote for u in names for vote in self._answer(asked[u], known[u])])

    def _history(self, user: int) -> dict[str, int]:
        rows = self._by_user[user]
        items = (self._ratings.items[item] for item in self._ratings.item[rows].tolist())
        return dict(zip(items, rows.tolist(), strict=True))

    def _answer(self, questions: list[str], history: dict[str, int]) -> Iterator[Rating]:
        """An item that the user never voted on is "not seen", as of their first vote."""
        first = next(iter(history.values()))
        rows = np.array([history.get(item, first) for item in questions])
        for item, row, vote in zip(questions, rows, votes(self._ratings, rows), strict=True):
            if item in history:
                self._answered[row] = True
            else:
                vote["item"], vote["rating"] = item, None
            yield vote

    async def _send(self, events: list[Rating]) -> None:
        await self._feeder.send(Topic.RATINGS, [message(each["user"], each) for each in events])
