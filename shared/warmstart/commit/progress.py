"""How far the workers have come, and waiting for them."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress

from warmstart.errors import UnavailableError
from warmstart.events import CONSUMED, Topic
from warmstart.log.interface import Log, Positions
from warmstart.state import keys
from warmstart.state.store import Store


class Progress:
    def __init__(self, store: Store, log: Log) -> None:
        self._store = store
        self._log = log
        self._known: dict[Topic, Positions] = defaultdict(dict)
        self._moved: dict[Topic, asyncio.Event] = defaultdict(asyncio.Event)

    async def follow(self) -> None:
        """Hear of each commit as it happens. Runs until it is cancelled."""
        while True:
            with suppress(UnavailableError):
                async for notice in self._store.listen(keys.PROGRESS):
                    topic, partition, position = notice.decode().split()
                    self._known[Topic(topic)][int(partition)] = int(position)
                    self._moved.pop(Topic(topic), asyncio.Event()).set()
            self._known.clear()
            await asyncio.sleep(0.5)

    async def positions(self, topic: Topic) -> Positions:
        partitions = range(self._log.partitions[topic])
        reads = (self._store.call("HGET", keys.cursor(topic, p), "position") for p in partitions)
        stored = await asyncio.gather(*reads)
        self._known[topic] = {p: int(position or 0) for p, position in enumerate(stored)}
        return dict(self._known[topic])

    async def ends(self, topic: Topic) -> Positions:
        """The end of each partition that holds any records."""
        bounds = await self._log.bounds(topic)
        return {partition: end for partition, (first, end) in enumerate(bounds) if end > first}

    async def reach(self, topic: Topic, targets: Positions, patience: float = 30) -> None:
        """Wait for those positions. Gives up when none has moved for `patience` seconds."""
        targets, behind, since = dict(targets), 0, time.monotonic()
        while left := sum(max(0, at - self._known[topic].get(p, 0)) for p, at in targets.items()):
            if left != behind:
                behind, since = left, time.monotonic()
            elif time.monotonic() - since > patience:
                raise UnavailableError(
                    f"the events are in the log, but no worker has applied {topic} for "
                    f"{patience:g} seconds; is its service running?"
                )
            try:
                async with asyncio.timeout(0.25):
                    await self._moved[topic].wait()
            except TimeoutError:  # A notice can be lost, so look now and then.
                await self.positions(topic)

    async def drain(self, *topics: Topic, patience: float = 30) -> None:
        """Wait until all that is logged now has been applied, and what it emitted is sent."""
        # The second round takes in the events that the first one forwarded.
        for topic in 2 * (topics or CONSUMED):
            ends = await self.ends(topic)
            await self.positions(topic)
            await self.reach(topic, ends, patience)
            deadline = time.monotonic() + patience
            while await self._sending(topic, ends):
                if time.monotonic() > deadline:
                    raise UnavailableError(f"what {topic} emitted has not reached the log yet")
                await asyncio.sleep(0.01)

    async def _sending(self, topic: Topic, ends: Positions) -> bool:
        for partition, end in ends.items():
            cursor = keys.cursor(topic, partition)
            position, outbox = await self._store.call("HMGET", cursor, "position", "outbox")
            if outbox and int(position) <= end:
                return True
        return False
