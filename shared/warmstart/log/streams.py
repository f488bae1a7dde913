"""The embedded log: one Redis stream, and so one partition, for each topic."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from itertools import count, repeat
from typing import Any

import msgspec

from warmstart.events import Topic
from warmstart.log.interface import Batch, Bounds, Log, Message, Positions, Reader
from warmstart.state import keys
from warmstart.state.store import Argument, Script, Store
from warmstart.state.writes import chunks

APPEND = Script("append")
TRIM = Script("trim")

EVENTS_PER_ENTRY = 500
EVENTS_PER_READ = 5000
ENTRIES_AWAITED = EVENTS_PER_READ // EVENTS_PER_ENTRY


class StreamRecord(msgspec.Struct, gc=False):
    offset: int
    timestamp: int
    value: bytes | None


class StreamsLog(Log):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self.partitions = dict.fromkeys(Topic, 1)
        self.name = "the log in Redis"

    async def count_partitions(self) -> Mapping[Topic, int]:
        return self.partitions

    async def bounds(self, topic: Topic) -> list[Bounds]:
        first, end = await self._store.call("HMGET", keys.stream(topic)[1], "first", "end")
        return [Bounds(int(first or 0), int(end or 0))]

    @asynccontextmanager
    async def reader(self, topic: Topic, *, shared: bool) -> AsyncIterator[Reader]:
        # Workers that share the one partition all read it; the fence lets one commit each batch.
        yield StreamReader(self._store, keys.stream(topic)[0])

    async def trim(self, topic: Topic, consumed: Positions | None, before: float) -> None:
        last = "+" if consumed is None else consumed[0]
        while await self._store.run(TRIM, keys.stream(topic), last, int(before * 1000)):
            pass

    async def _write(self, topic: Topic, partition: int, messages: Sequence[Message]) -> int:
        entries: list[Argument] = []
        for chunk in chunks(messages, EVENTS_PER_ENTRY):
            entries += len(chunk), msgspec.msgpack.encode([value for _, _, value in chunk])
        return int(await self._store.run(APPEND, keys.stream(topic), *entries))


class StreamReader:
    def __init__(self, store: Store, key: str) -> None:
        self._store = store
        self._key = key
        self._position = 0
        self.placed: set[int] = set()

    @property
    def unplaced(self) -> set[int]:
        return {0} - self.placed

    def seek(self, partition: int, position: int) -> None:
        self.placed, self._position = {0}, position

    def unplace(self) -> None:
        self.placed = set()

    async def read(self, timeout: float) -> list[Batch]:
        entries = await self._entries(timeout)
        records: list[StreamRecord] = []
        for entry_id, fields in entries:
            end, size = map(int, entry_id.split(b"-"))
            [(time, packed)] = fields.items()
            unread = min(size, end - self._position)
            values = msgspec.msgpack.decode(packed)[-unread:]
            records += map(StreamRecord, count(end - unread), repeat(int(time)), values)
            self._position = end
        return [Batch(0, records, self._position)] if records else []

    async def report(self, positions: Positions) -> None:
        """The stored position is the only one."""

    async def _entries(self, timeout: float) -> Any:
        wait = ("COUNT", ENTRIES_AWAITED, "BLOCK", max(1, int(timeout * 1000)))
        after = f"{self._position}-{EVENTS_PER_ENTRY}"
        reply = await self._store.call("XREAD", *wait, "STREAMS", self._key, after)
        entries = reply[0][1] if reply else []
        if len(entries) == ENTRIES_AWAITED:
            # Entries may be single events, so fill the batch by position and not by their number.
            rest = b"(" + entries[-1][0], int(entries[0][0].split(b"-")[0]) + EVENTS_PER_READ
            entries += await self._store.call("XRANGE", self._key, *rest)
        return entries
