"""Makes decisions from snapshots in memory, which are refreshed behind the requests."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from warmstart.backend import Backend
from warmstart.events import Decision, Topic
from warmstart.log.interface import message
from warmstart.web.bodies import DecisionRequest
from warmstart_bandit.counting import tallies
from warmstart_bandit.counting.evidence import evidence
from warmstart_bandit.experiments.assignment import assign
from warmstart_bandit.experiments.directory import Directory
from warmstart_bandit.experiments.tickets import Notary, Ticket, route_of_user, user_hash
from warmstart_bandit.snapshot import Eligible, Snapshot

FRESH_SECONDS = 0.05
"""A snapshot in use is renewed this often, or less often if that would take much of the time."""
STALE_SECONDS = 0.25
"""A request waits for a new snapshot in place of one this much older, but for no longer."""
LARGE_REQUEST = 50
"""So many decisions are worth a look at the latest counts."""
GROUPS_AT_ONCE = 20
"""Each set of eligible arms needs probabilities of its own, so other work gets a turn."""


class Kept(NamedTuple):
    snapshot: Snapshot
    fresh_until: float


class Decider:
    def __init__(self, backend: Backend, directory: Directory, notary: Notary) -> None:
        self._backend = backend
        self._directory = directory
        self._notary = notary
        self._rng = np.random.default_rng()
        self._kept: dict[str, Kept] = {}
        self._renewing: dict[str, asyncio.Task[None]] = {}

    async def decide(self, requests: Sequence[DecisionRequest]) -> list[Decision]:
        """Return once the decisions are in the log."""
        for name in {request["experiment"] for request in requests}:
            await self._freshen(name, len(requests) >= LARGE_REQUEST)
        groups: dict[tuple[Snapshot, str, Eligible], list[int]] = defaultdict(list)
        for place, request in enumerate(requests):
            snapshot = self._kept[request["experiment"]].snapshot
            policy = assign(snapshot.experiment.slices, request["experiment"], request["user"])
            groups[snapshot, policy, snapshot.eligible(request.get("arms"))].append(place)

        now, decisions, messages = time.time(), {}, []
        for done, ((snapshot, policy, eligible), places) in enumerate(groups.items(), start=1):
            if done % GROUPS_AT_ONCE == 0:
                await asyncio.sleep(0)
            experiment = snapshot.experiment
            codes = experiment.code, experiment.epoch, experiment.policy_codes[policy]
            arms, probabilities = snapshot.draw(policy, eligible, len(places), now, self._rng)
            for place, arm, probability in zip(places, arms, probabilities, strict=True):
                user = requests[place]["user"]
                ticket = Ticket(*codes, arm, now, user_hash(user))
                decisions[place] = Decision(
                    id=self._notary.issue(ticket),
                    experiment=experiment.name,
                    user=user,
                    policy=policy,
                    arm=experiment.arms[arm],
                    probability=probability,
                    time=now,
                )
                messages.append(message(user, decisions[place], route_of_user(ticket.user)))
        await self._backend.log.append(Topic.DECISIONS, messages)
        return [decisions[place] for place in range(len(requests))]

    async def _freshen(self, name: str, wait: bool) -> None:
        while True:
            kept, now = self._kept.get(name), time.monotonic()
            if kept and kept.snapshot.experiment is self._directory.by_name.get(name):
                break
            await asyncio.shield(self._renewal(name))
            wait = False
        if wait or now > kept.fresh_until + STALE_SECONDS:
            await asyncio.wait([self._renewal(name)], timeout=STALE_SECONDS)
        elif now > kept.fresh_until:
            self._renewal(name)

    def _renewal(self, name: str) -> "asyncio.Task[None]":
        if name not in self._renewing:
            task = self._renewing[name] = asyncio.create_task(self._renew(name))
            # Where nobody waits, a failure only means that the old snapshot serves on.
            task.add_done_callback(lambda _: task.cancelled() or task.exception())
        return self._renewing[name]

    async def _renew(self, name: str) -> None:
        try:
            experiment = await self._directory.get(name)
            [counted] = (await tallies.read_all(self._backend, [experiment.code])).values()
        finally:
            del self._renewing[name]
        began = time.monotonic()
        newest = max((tally.latest for tally in counted if tally.decisions), default=0)
        drawn = self._kept[name].snapshot.uncounted if name in self._kept else []
        uncounted = [draw for draw in drawn if draw.time > newest]
        snapshot = Snapshot(experiment, evidence(experiment, counted, time.time()), uncounted)
        now = time.monotonic()
        self._kept[name] = Kept(snapshot, now + max(FRESH_SECONDS, 50 * (now - began)))
