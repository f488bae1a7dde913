"""Applies the decisions and rewards topics to the tallies."""

from collections import Counter, defaultdict
from typing import Any, TypeAlias

import msgspec
from pydantic import TypeAdapter

from warmstart import metrics
from warmstart.backend import Backend
from warmstart.commit.changes import Changes
from warmstart.commit.consumer import Admitted
from warmstart.errors import InvalidInputError
from warmstart.events import Decision, Reward, Topic
from warmstart.log.interface import Record, route_of
from warmstart_bandit.counting import tallies
from warmstart_bandit.counting.periods import GRACE_SECONDS, PeriodSums, Settlement, closing_time
from warmstart_bandit.counting.tally import Tally, cell
from warmstart_bandit.experiments.directory import Directory
from warmstart_bandit.experiments.experiment import SHARED, Experiment
from warmstart_bandit.experiments.tickets import Notary, Ticket, route_of_user, user_hash


class Observation(msgspec.Struct, frozen=True, gc=False):
    """A pull and its outcome in one."""

    experiment: int
    policy: int
    arm: int
    reward: float
    arrived_ms: int
    user: int | None
    age: float
    """At its arrival, in half-lives."""


class Payout(msgspec.Struct, frozen=True, gc=False):
    """A decision's reward."""

    experiment: int
    ticket: Ticket
    reward: float
    arrived_ms: int
    late: bool


Earning: TypeAlias = Observation | Payout


class _Counting:
    def __init__(self, backend: Backend, directory: Directory, notary: Notary) -> None:
        self._backend = backend
        self._directory = directory
        self._notary = notary

    @property
    def horizon(self) -> float:
        return max(self._backend.settings.dedup_seconds, self._directory.longest_window)

    async def refresh(self) -> None:
        await self._directory.refresh()

    def _ticket(self, decision: str) -> Ticket:
        ticket = self._notary.read(decision)
        experiment = self._directory.by_code.get(ticket.experiment)
        if not experiment or ticket.time < experiment.created - 60:
            raise InvalidInputError("decision: its experiment is newer than the restored state")
        return ticket


class DecisionsConsumer(_Counting):
    topic = Topic.DECISIONS
    schema: TypeAdapter[Any] = TypeAdapter(Decision)

    def admit(self, event: Decision, record: Record) -> Admitted[Ticket]:
        ticket = self._ticket(event["id"])
        return route_of_user(ticket.user), event["id"], ticket

    async def apply(self, effects: list[Ticket], changes: Changes) -> None:
        made, periods = defaultdict(list), PeriodSums()
        for ticket in effects:
            made[ticket.experiment].append((ticket.time, cell(ticket.policy, ticket.arm)))
            experiment = self._directory.by_code[ticket.experiment]
            if ticket.epoch == experiment.epoch:
                periods.add(experiment, ticket.policy, ticket.user, ticket.time, 1, 0)
        own = await tallies.read_own(self._backend.store, changes, made)
        for code, tally in own.items():
            tally.add_decisions(self._directory.by_code[code], made[code])
        tallies.write_own(changes, own)
        periods.write(changes)

    async def tend(self, changes: Changes) -> None:
        """Closed periods are settled with the rewards, which own the outcomes."""


class RewardsConsumer(_Counting):
    topic = Topic.REWARDS
    schema: TypeAdapter[Any] = TypeAdapter(Reward)

    def __init__(self, backend: Backend, directory: Directory, notary: Notary) -> None:
        super().__init__(backend, directory, notary)
        self.settlement = Settlement(backend, directory)

    def admit(self, event: Reward, record: Record) -> Admitted[Earning]:
        return self.earning(event, record.timestamp)

    def earning(self, event: Reward, arrived_ms: int) -> Admitted[Earning]:
        if "decision" in event:
            return self._payout(event, arrived_ms)
        try:
            experiment = self._directory.by_name[event["experiment"]]
            arm = experiment.arm_codes[event["arm"]]
            policy = experiment.policy_codes[event.get("policy")]
        except KeyError:
            raise InvalidInputError(self._unknown(event)) from None
        user = user_hash(event["user"]) if "user" in event else None
        age, half_life = 0.0, experiment.design.half_life
        if half_life and "time" in event:
            age = max(0, arrived_ms / 1000 - event["time"]) / half_life
        reward = event["reward"]
        observation = Observation(experiment.code, policy, arm, reward, arrived_ms, user, age)
        identity = f"{experiment.code}:{event['id']}" if "id" in event else None
        if user is not None:
            return route_of_user(user), identity, observation
        return route_of(event["id"].encode()) if identity else None, identity, observation

    async def apply(self, effects: list[Earning], changes: Changes) -> None:
        alike, periods = Counter(effects), PeriodSums()
        own = await tallies.read_own(self._backend.store, changes, {e.experiment for e in alike})
        for earning, count in alike.items():
            if isinstance(earning, Observation):
                self._observe(earning, count, own[earning.experiment], periods)
            else:
                self._pay(earning, count, own[earning.experiment], periods)
        tallies.write_own(changes, own)
        periods.write(changes)

    async def tend(self, changes: Changes) -> None:
        await self.settlement.settle(changes)

    def _payout(self, event: Reward, arrived_ms: int) -> Admitted[Earning]:
        ticket, arrived = self._ticket(event["decision"]), arrived_ms / 1000
        experiment = self._directory.by_code[ticket.experiment]
        _require_agreement(event, ticket, experiment)
        # Past the horizon a repeat could not be recognised, whatever time it claims.
        late = arrived > ticket.time + self.horizon or experiment.is_late(
            ticket.time, event.get("time", arrived), arrived
        )
        payout = Payout(ticket.experiment, ticket, event["reward"], arrived_ms, late)
        # A late reward claims no identity, so it cannot shut out one that was earned in time.
        return (
            (None, None, payout)
            if late
            else (route_of_user(ticket.user), event["decision"], payout)
        )

    def _observe(self, seen: Observation, count: int, tally: Tally, periods: PeriodSums) -> None:
        experiment, at = self._directory.by_code[seen.experiment], seen.arrived_ms / 1000
        halvings = experiment.halvings(at) - seen.age
        tally.add(cell(seen.policy, seen.arm), count, count * seen.reward, halvings)
        if seen.policy == SHARED:
            return
        if seen.user is None:
            tally.add_outcome(experiment.epoch, seen.policy, seen.reward, count)
        else:
            periods.add(experiment, seen.policy, seen.user, at, count, count * seen.reward)

    def _pay(self, payout: Payout, count: int, tally: Tally, periods: PeriodSums) -> None:
        if payout.late:
            tally.late += count
            metrics.LATE_REWARDS.inc(count)
            return
        ticket, reward = payout.ticket, count * payout.reward
        experiment = self._directory.by_code[ticket.experiment]
        tally.add(cell(ticket.policy, ticket.arm), 0, reward, experiment.halvings(ticket.time))
        tally.add_delay(reward, ticket.time, payout.arrived_ms / 1000)
        if ticket.epoch == experiment.epoch and reward:
            periods.add(experiment, ticket.policy, ticket.user, ticket.time, 0, reward)
            closes = closing_time(ticket.time, experiment.design.reward_window) + GRACE_SECONDS
            tally.overdue += count * (payout.arrived_ms / 1000 > closes)

    def _unknown(self, event: Reward) -> str:
        if "experiment" not in event or "arm" not in event:
            return "a reward needs a `decision`, or an `experiment` and an `arm`"
        experiment = self._directory.by_name.get(event["experiment"])
        if not experiment:
            return f"experiment: there is none named {event['experiment']!r}"
        if event["arm"] not in experiment.arm_codes:
            return f"arm: {experiment.name!r} has no arm {event['arm']!r}"
        return f"policy: {experiment.name!r} has no policy {event.get('policy')!r}"


def _require_agreement(event: Reward, ticket: Ticket, experiment: Experiment) -> None:
    """A reward may repeat what its decision was. If it differs, it is meant for another one."""
    if event.get("experiment", experiment.name) != experiment.name:
        raise InvalidInputError("experiment: that decision was made in another")
    if "policy" in event and experiment.policy_codes.get(event["policy"]) != ticket.policy:
        raise InvalidInputError("policy: that decision was made by another")
    if "arm" in event and experiment.arm_codes.get(event["arm"]) != ticket.arm:
        raise InvalidInputError("arm: that decision chose another")
