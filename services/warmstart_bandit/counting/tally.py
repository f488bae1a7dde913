"""What one partition of one topic has counted for one experiment. Tallies add up on reading."""

import math
from collections.abc import Iterable, Mapping

import msgspec

from warmstart_bandit.experiments.experiment import Experiment

POLICY_BITS = 8
FINEST_SECONDS = 0.005
DELAY_RATIO = 1.2
"""Delays are counted in bins, each of which ends this many times later than the one before."""
ZERO_WEIGHT = 0.001
"""A reward of 0 may come at another time than the others, so its delay counts only for want of
theirs."""
SPAN_PER_AGE = 0.4
"""Buckets merge while they span less than this share of their age."""


def cell(policy: int, arm: int) -> int:
    return arm << POLICY_BITS | policy


class Bucket(msgspec.Struct, array_like=True, gc=False):
    """Decisions made between two times, whose rewards may still come."""

    first: float
    last: float
    pulls: dict[int, int]


class Tally(msgspec.Struct, array_like=True, gc=False):
    cells: dict[int, list[float]] = {}
    """For each cell its pulls and reward, and then the same two faded to `faded_at`."""
    faded_at: float = 0
    """On the experiment's clock of half-lives."""
    latest: float = 0
    """The time of the newest decision, or of the newest decision's reward."""
    decisions: int = 0
    buckets: list[Bucket] = []
    delays: dict[int, float] = {}
    """The reward that came in each bin of delay."""
    late: int = 0
    epoch: int = 0
    outcomes: dict[int, list[float]] = {}
    """For each policy in that epoch: its users, and the sums of their outcomes and squares."""
    overdue: int = 0
    """Rewards that were earned in time, but arrived after their period had been compared."""

    def add(self, key: int, pulls: float, reward: float, halvings: float) -> None:
        if halvings > self.faded_at + 30:  # Before the weights of new pulls could overflow.
            fade, self.faded_at = 2 ** (self.faded_at - halvings), halvings
            for sums in self.cells.values():
                sums[2:] = sums[2] * fade, sums[3] * fade
        weight = 2 ** (halvings - self.faded_at)
        sums = self.cells.setdefault(key, [0, 0, 0, 0])
        sums[:] = (
            sums[0] + pulls,
            sums[1] + reward,
            sums[2] + pulls * weight,
            sums[3] + reward * weight,
        )

    def add_decisions(self, experiment: Experiment, made: Iterable[tuple[float, int]]) -> None:
        """From the time and the cell of each."""
        fresh: dict[int, Bucket] = {}
        for time, key in made:
            if not (bucket := fresh.get(moment := int(time / FINEST_SECONDS))):
                bucket = fresh[moment] = Bucket(time, time, {})
            elif time > bucket.last:
                bucket.last = time
            bucket.pulls[key] = bucket.pulls.get(key, 0) + 1
        for bucket in fresh.values():
            self.latest = max(self.latest, bucket.last)
            halvings = experiment.halvings(bucket.last)
            for key, pulls in bucket.pulls.items():
                self.add(key, pulls, 0, halvings)
                self.decisions += pulls
        self._merge([*self.buckets, *fresh.values()], experiment.design.reward_window)

    def add_delay(self, reward: float, decided: float, arrived: float) -> None:
        self.latest = max(self.latest, arrived)
        delay = max(1, (arrived - decided) / FINEST_SECONDS)
        index = math.ceil(math.log(delay, DELAY_RATIO))
        self.delays[index] = self.delays.get(index, 0) + max(reward, ZERO_WEIGHT)

    def add_outcome(self, epoch: int, policy: int, outcome: float, users: int = 1) -> None:
        if epoch != self.epoch:
            self.epoch, self.outcomes = epoch, {}
        sums = self.outcomes.setdefault(policy, [0, 0, 0])
        sums[:] = sums[0] + users, sums[1] + users * outcome, sums[2] + users * outcome**2

    def _merge(self, buckets: list[Bucket], window: float) -> None:
        """Keep the open ones, coarser with age, so that their number grows only as log(window)."""
        self.buckets = []
        for bucket in sorted(buckets, key=lambda each: each.first):
            age = self.latest - bucket.last
            if age > window:
                continue
            older = self.buckets[-1] if self.buckets else None
            if older and bucket.last - older.first <= max(SPAN_PER_AGE * age, FINEST_SECONDS):
                older.last = max(older.last, bucket.last)
                _add_into(older.pulls, bucket.pulls)
            else:
                self.buckets.append(bucket)


def _add_into(total: dict[int, int], more: Mapping[int, int]) -> None:
    for key, pulls in more.items():
        total[key] = total.get(key, 0) + pulls
