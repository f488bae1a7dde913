"""One outcome for each user, as a comparison of policies needs.

Time is cut into periods of one reward window. A user's outcome is the mean outcome of their
decisions in the first period in which they appear, and counts once that period's rewards have
closed. Until then it is two plain sums, which decisions and rewards add to in any order.
"""

import time
from collections import defaultdict

from warmstart.backend import Backend
from warmstart.commit.changes import Changes
from warmstart.events import Topic
from warmstart.log.interface import Positions
from warmstart.state import keys
from warmstart_bandit.counting import tallies
from warmstart_bandit.counting.tally import Tally
from warmstart_bandit.experiments.directory import Directory
from warmstart_bandit.experiments.experiment import Experiment

USERS_AT_ONCE = 20_000
PERIODS_AT_ONCE = 200
GRACE_SECONDS = 1
"""For an event that was stamped in time and is still on its way to the log."""


def closing_time(at: float, window: float) -> float:
    """When the last reward for the period of that moment is due."""
    return (int(at / window) + 2) * window


class PeriodSums:
    """What one batch adds to its users' sums."""

    def __init__(self) -> None:
        self._sums: dict[tuple[int, int, int], tuple[dict[bytes, float], dict[bytes, float]]] = {}
        self._closes: dict[tuple[int, int, int], float] = {}

    def add(
        self, experiment: Experiment, policy: int, user: int, at: float, pulls: int, reward: float
    ) -> None:
        window = experiment.design.reward_window
        period = experiment.code, experiment.epoch, int(at / window)
        if period not in self._sums:
            self._sums[period] = defaultdict(int), defaultdict(int)
            self._closes[period] = closing_time(at, window)
        field = (user << 8 | policy).to_bytes(9)
        if pulls:
            self._sums[period][0][field] += pulls
        if reward:
            self._sums[period][1][field] += reward

    def write(self, changes: Changes) -> None:
        for period, (pulls, reward) in self._sums.items():
            name = ":".join(map(str, period))
            pulls_key, reward_key = keys.period(changes.partition, name)
            changes.add("ZADD", keys.periods(changes.partition), self._closes[period], name)
            changes.commands += [("HINCRBY", pulls_key, *each) for each in pulls.items()]
            changes.commands += [("HINCRBYFLOAT", reward_key, *each) for each in reward.items()]


class Settlement:
    """Turns closed periods into outcomes, once all that was logged in time has been counted."""

    def __init__(self, backend: Backend, directory: Directory) -> None:
        self._backend = backend
        self._store = backend.store
        self._directory = directory
        self._wanted = False
        self._counted_until = 0.0
        self._counted: dict[Topic, Positions] = {}

    async def watch(self) -> None:
        if self._wanted:
            self._wanted, began, progress = False, time.time(), self._backend.progress
            await progress.drain(Topic.DECISIONS, Topic.REWARDS)
            counted = {t: await progress.positions(t) for t in (Topic.DECISIONS, Topic.REWARDS)}
            self._counted_until, self._counted = began - GRACE_SECONDS, counted

    async def settle(self, changes: Changes) -> None:
        waiting, limit = keys.periods(changes.partition), ("LIMIT", 0, PERIODS_AT_ONCE)
        closed = await self._store.call(
            "ZRANGE", waiting, 0, time.time(), "BYSCORE", *limit, "WITHSCORES"
        )
        self._wanted |= bool(closed)
        ripe = [
            name.decode()
            for name, closes in zip(closed[::2], closed[1::2], strict=True)
            if float(closes) <= self._counted_until
        ]
        if not ripe or await self._rolled_back(changes.partition):
            return
        own = await tallies.read_own(self._store, changes, {int(p.split(":")[0]) for p in ripe})
        compared: dict[str, set[bytes]] = defaultdict(set)
        room = USERS_AT_ONCE
        for period in ripe:
            room -= await self._settle_period(period, room, own, compared, changes)
            if room <= 0:
                break
        for key, users in compared.items():
            changes.add_many("SADD", key, list(users))
        tallies.write_own(changes, own)

    async def _settle_period(
        self,
        period: str,
        room: int,
        own: dict[int, Tally],
        compared: dict[str, set[bytes]],
        changes: Changes,
    ) -> int:
        """Settle about `room` of its users at most, and return how many."""
        code, epoch, _ = map(int, period.split(":"))
        pulls_key, reward_key = keys.period(changes.partition, period)
        compared_key = keys.compared(changes.partition, code, epoch)
        current = self._directory.by_code[code].epoch
        pulls, more = await self._some_of(pulls_key, room) if epoch == current else ({}, False)
        if pulls:
            rewards = await self._store.call("HMGET", reward_key, *pulls)
            known = await self._store.call("SMISMEMBER", compared_key, *pulls)
            for (user, count), reward, seen in zip(pulls.items(), rewards, known, strict=True):
                if not seen and user not in compared[compared_key]:
                    compared[compared_key].add(user)
                    own[code].add_outcome(epoch, user[-1], min(1, float(reward or 0) / int(count)))
        if more:
            changes.add_many("HDEL", pulls_key, list(pulls))
        else:
            stale = keys.compared(changes.partition, code, min(epoch, current - 1))
            for key in pulls_key, reward_key, stale:
                changes.add("UNLINK", key)
            changes.add("ZREM", keys.periods(changes.partition), period)
        return len(pulls)

    async def _some_of(self, key: str, count: int) -> tuple[dict[bytes, bytes], bool]:
        """At least `count` fields if the hash has them, and whether it may have more."""
        place, found = await self._store.call("HSCAN", key, 0, "COUNT", count)
        while place and len(found) < count:
            place, page = await self._store.call("HSCAN", key, place, "COUNT", count)
            found |= page
        return found, bool(place)

    async def _rolled_back(self, partition: int) -> bool:
        for topic, counted in self._counted.items():
            position = await self._store.call("HGET", keys.cursor(topic, partition), "position")
            if int(position or 0) < counted[partition]:
                return True
        return False
