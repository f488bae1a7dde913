"""Makes decisions from snapshots in memory, which are refreshed behind the requests."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from warmstart.backend import Backend
from warmstart.errors import InvalidInputError
from warmstart.events import Decision, Topic
from warmstart.gatherer import Gatherer
from warmstart.log.interface import message
from warmstart.web.bodies import Decided, DecisionRequest
from warmstart_bandit.counting import tallies
from warmstart_bandit.counting.evidence import evidence
from warmstart_bandit.counting.tally import Tally, cell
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

Source: TypeAlias = tuple[Snapshot, str, Eligible]
"""What a decision is drawn from: the counts, the policy and the arms."""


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
        self._deciding = Gatherer(self._decide_and_log)

    async def decide(self, requests: Sequence[DecisionRequest]) -> Sequence[Decided]:
        """Return once the decisions are in the log. Callers that overlap are decided together."""
        try:
            wishes = await self._wishes(requests)
        except InvalidInputError:  # Another process may just have added the arm.
            await self._directory.refresh()
            wishes = await self._wishes(requests)
        return await self._deciding.submit(wishes)

    async def _wishes(self, requests: Sequence[DecisionRequest]) -> list[tuple[Source, str]]:
        snapshots: dict[str, Snapshot] = {}
        wishes = []
        for request in requests:
            name, user = request["experiment"], request["user"]
            if name not in snapshots:
                snapshots[name] = await self._snapshot(name, len(requests) >= LARGE_REQUEST)
            snapshot = snapshots[name]
            policy = assign(snapshot.experiment.slices, name, user)
            wishes.append(((snapshot, policy, snapshot.eligible(request.get("arms"))), user))
        return wishes

    async def _decide_and_log(self, wishes: list[tuple[Source, str]]) -> list[Decided]:
        groups: dict[Source, list[int]] = defaultdict(list)
        for place, (source, _) in enumerate(wishes):
            groups[source].append(place)
        replies: dict[int, Decided] = {}
        now, messages = time.time(), []
        for done, ((snapshot, policy, eligible), places) in enumerate(groups.items(), start=1):
            if done % GROUPS_AT_ONCE == 0:
                await asyncio.sleep(0)
            experiment = snapshot.experiment
            codes = experiment.code, experiment.epoch, experiment.policy_codes[policy]
            arms, probabilities = snapshot.draw(policy, eligible, len(places), now, self._rng)
            for place, arm, probability in zip(places, arms, probabilities, strict=True):
                user = wishes[place][1]
                hashed = user_hash(user)
                reply = replies[place] = {
                    "id": self._notary.issue(Ticket(*codes, arm, now, hashed)),
                    "policy": policy,
                    "arm": experiment.arms[arm],
                    "probability": probability,
                }
                logged: Decision = {
                    **reply,
                    "experiment": experiment.name,
                    "user": user,
                    "time": now,
                }
                messages.append(message(user, logged, route_of_user(hashed)))
        await self._backend.log.append(Topic.DECISIONS, messages)
        return [replies[place] for place in range(len(wishes))]

    async def _snapshot(self, name: str, wait: bool) -> Snapshot:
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
        return self._kept[name].snapshot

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
        # The list is shared with the old snapshot, from which requests that wait may still draw.
        uncounted = self._kept[name].snapshot.uncounted if name in self._kept else []
        uncounted[:] = [draw for draw in uncounted if draw.time > newest]
        # Their rewards may be counted already, and would look like wins without a pull.
        own, codes = Tally(), experiment.policy_codes
        made = ((at, cell(codes[policy], arm)) for at, policy, arms in uncounted for arm in arms)
        own.add_decisions(experiment, made)
        snapshot = Snapshot(
            experiment, evidence(experiment, [*counted, own], time.time()), uncounted
        )
        now = time.monotonic()
        self._kept[name] = Kept(snapshot, now + max(FRESH_SECONDS, 50 * (now - began)))
