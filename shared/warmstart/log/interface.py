"""What the services need of a log."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from functools import partial
from typing import NamedTuple, Protocol, TypeAlias

import msgspec
from murmurhash2 import murmurhash2

from warmstart.errors import UnavailableError
from warmstart.events import Topic
from warmstart.gatherer import Gatherer
from warmstart.tasks import finish_all

Message: TypeAlias = tuple[int, bytes, bytes]
"""A route, a key and a value. The partition is the route modulo the number of partitions."""

Positions: TypeAlias = dict[int, int]
"""For some partitions of a topic, the offset of the next record."""


def route_of(key: bytes) -> int:
    """The hash by which Kafka's Java client, and aiokafka, place a key.

    >>> route_of(b"hello")
    2132663229
    """
    route: int = murmurhash2(key, 0x9747B28C) & 0x7FFFFFFF
    return route


def message(key: str, event: object, route: int | None = None) -> Message:
    encoded = key.encode()
    return route_of(encoded) if route is None else route, encoded, msgspec.json.encode(event)


class Record(Protocol):
    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int:
        """Milliseconds, at the time of arrival."""

    @property
    def value(self) -> bytes | None: ...


class Batch(NamedTuple):
    partition: int
    records: Sequence[Record]
    end: int
    """The position after it. Offsets have gaps, so even an empty batch can move it."""


class Bounds(NamedTuple):
    first: int
    end: int

    def holds(self, position: int) -> bool:
        return self.first <= position <= self.end


class BrokenReaderError(UnavailableError):
    """The reader may never give anything again, so open a new one."""


class Reader(Protocol):
    @property
    def unplaced(self) -> set[int]:
        """Partitions that are assigned to this reader, and give nothing until `seek`."""

    @property
    def placed(self) -> set[int]: ...

    def seek(self, partition: int, position: int) -> None: ...

    def unplace(self) -> None:
        """Forget every position."""

    async def read(self, timeout: float) -> list[Batch]: ...

    async def report(self, positions: Positions) -> None:
        """Tell the log's own lag monitors how far the group has come."""


class Log(ABC):
    partitions: Mapping[Topic, int]
    name: str
    """Tells this log from any other, whose positions would mean something else."""

    def __init__(self) -> None:
        self.appended: dict[Topic, Positions] = defaultdict(dict)
        """Where this process's latest writes end, for reading one's own writes."""
        self._writers = {topic: Gatherer(partial(self._place, topic)) for topic in Topic}

    @abstractmethod
    async def count_partitions(self) -> Mapping[Topic, int]:
        """As they are now. `partitions` holds the counts from when the log was opened."""

    @abstractmethod
    async def bounds(self, topic: Topic) -> list[Bounds]:
        """For each partition."""

    @abstractmethod
    def reader(self, topic: Topic, *, shared: bool) -> AbstractAsyncContextManager[Reader]:
        """Shared readers divide the partitions among them. Any other reader gets them all."""

    @abstractmethod
    async def trim(self, topic: Topic, consumed: Positions | None, before: float) -> None:
        """Drop records that arrived before that time, but none from `consumed` on."""

    @abstractmethod
    async def _write(self, topic: Topic, partition: int, messages: Sequence[Message]) -> int:
        """Store durably and in order, and return the position after the last one."""

    async def append(self, topic: Topic, messages: Sequence[Message]) -> None:
        """Return once the messages are durable. Callers that overlap share one write."""
        await self._writers[topic].submit(messages)

    async def scan(
        self, topic: Topic, start: Positions | None = None, *, follow: bool = False
    ) -> AsyncIterator[Sequence[Record]]:
        """Records from `start`, or from the beginning, to the present end unless `follow`."""
        bounds = await self.bounds(topic)
        positions = {p: max(first, (start or {}).get(p, 0)) for p, (first, _) in enumerate(bounds)}
        async with self.reader(topic, shared=False) as reader:
            for partition, position in positions.items():
                reader.seek(partition, position)
            while follow or any(at < bounds[p].end for p, at in positions.items()):
                for partition, records, end in await reader.read(timeout=1):
                    positions[partition] = end
                    yield [r for r in records if follow or r.offset < bounds[partition].end]

    async def _place(self, topic: Topic, messages: list[Message]) -> Sequence[None]:
        count, placed = self.partitions[topic], defaultdict(list)
        for each in messages:
            placed[each[0] % count].append(each)

        async def write(partition: int) -> None:
            self.appended[topic][partition] = await self._write(topic, partition, placed[partition])

        await finish_all(map(write, placed))
        return ()
