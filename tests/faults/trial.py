"""One run: traffic and faults together, and then the audit."""

import asyncio
import time
from collections import Counter
from contextlib import asynccontextmanager, suppress
from random import Random

from tests.faults.audit import Audit
from tests.faults.crew import PATIENCE
from tests.faults.faults import lanes as every_fault
from tests.faults.traffic import Traffic
from tests.stacks import eventually
from warmstart.errors import UnavailableError
from warmstart.events import CONSUMED


class Trial:
    """The seed fixes each lane's order of faults and the traffic's draws, but not the timing."""

    def __init__(self, rig, seed, say=print):
        self._rig, self._seed, self._say = rig, seed, say
        self._traffic, self._began = Traffic(rig, seed), time.monotonic()
        self.account = self._traffic.account
        self.audit = Audit(rig, self.account)
        self.struck = Counter()

    async def run(self, rate, events=0, faults=0, lanes=every_fault):
        """At least so many events and faults, and each fault of each lane at least once."""
        async with watched(self._rig), asyncio.TaskGroup() as group:
            striking = [
                group.create_task(self._strike(Random(f"{self._seed} {n}"), *lane, faults))
                for n, lane in enumerate(lanes(self._rig))
            ]

            def enough():
                return self.account.sent >= events and all(lane.done() for lane in striking)

            await self._traffic.flow(rate, enough)
            await self.audit.run()

    async def _strike(self, rng, crew, kinds, faults):
        due = list(dict.fromkeys(rng.sample(kinds, len(kinds))))
        again = []
        while due or self.struck.total() < faults:
            again = again or rng.sample(kinds, len(kinds))
            fault = (due or again).pop()
            await self._at_work()
            await asyncio.sleep(rng.random())
            await fault(self._rig, crew, rng)
            self.struck[fault.__name__] += 1
            seconds = time.monotonic() - self._began
            self._say(f"{seconds:4.0f} s {self.account.sent:9,} events  {fault.__name__}")

    async def _at_work(self):
        """Wait for a commit, as a fault that strikes a stack at a standstill tests little."""
        seen = set()

        async def moved():
            with suppress(UnavailableError):
                at = [await self._rig.backend.progress.positions(topic) for topic in CONSUMED]
                seen.add(sum(sum(positions.values()) for positions in at))
            return len(seen) > 1

        await eventually(moved, PATIENCE)


@asynccontextmanager
async def watched(rig):
    async with asyncio.TaskGroup() as group:
        watches = [group.create_task(crew.watch()) for crew in set(rig.crews.values())]
        yield
        for watch in watches:
            watch.cancel()
