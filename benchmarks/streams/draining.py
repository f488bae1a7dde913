"""The CPU time that a worker and its Redis spend on a backlog.

The worker is started, and warmed on a first backlog that is not timed. For each round it is frozen
while the next backlog is logged, then thawed, and timed until all has taken effect. So start-up,
the producer and the broker count on neither side. After each round the side's counts must equal
those that the generator of the events expects.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple

import psutil
from confluent_kafka import Producer

from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import BenchmarkError, Figure
from benchmarks.harness.processes import Program, cpu_seconds, frozen, peak_megabytes, started
from benchmarks.streams.stack import PATIENCE, Stack, state_for
from warmstart.backend import Backend
from warmstart.events import Topic
from warmstart.log.interface import Message
from warmstart.state.writes import chunks
from warmstart_console.stack.local_kafka import LocalKafka

PRODUCER_BATCH_BYTES = 16_384
"""The default of Kafka's Java client and of aiokafka. Larger batches are cheaper to consume."""


class Backlog(NamedTuple):
    topic: Topic
    messages: Sequence[Message]
    counts: Counter[str]
    """What applying them adds."""


class Side(ABC):
    def __init__(self, name: str, program: Program, redis: psutil.Process, backend: Backend):
        self.name = name
        self.program = program
        self.redis = redis
        self.backend = backend
        self.expected: Counter[str] = Counter()

    @abstractmethod
    async def _finish(self, backlog: Backlog) -> None:
        """Return once the backlog has taken effect."""

    @abstractmethod
    async def _counts(self) -> Counter[str]: ...

    async def drain(self, backlog: Backlog) -> float:
        """CPU-seconds for each event."""
        self.expected += backlog.counts
        with frozen(self.program):
            await self._log(backlog)
            before = cpu_seconds(self.program, self.redis)
        await self._finish(backlog)
        spent = cpu_seconds(self.program, self.redis) - before
        if (counts := await self._counts()) != self.expected:
            lost, extra = self.expected - counts, counts - self.expected
            raise BenchmarkError(f"{self.name} lacks {lost.total()} and has {extra.total()} extra")
        return spent / len(backlog.messages)

    @property
    def peak(self) -> float:
        return peak_megabytes(self.program, self.redis)

    def rate(self, costs: Sequence[float]) -> Figure:
        rates = [1 / cost for cost in costs]
        return Figure(self.name, "events a CPU-second", rates, peak_megabytes=self.peak)

    def cost(self, what: str, costs: Sequence[float], size: str, work: float = 1) -> Figure:
        return Figure(what, "CPU µs an event", [1e6 * c for c in costs], size, work, self.peak)

    async def _log(self, backlog: Backlog) -> None:
        settings, log = self.backend.settings, self.backend.log
        if not settings.kafka:
            for chunk in chunks(backlog.messages):
                await log.append(backlog.topic, chunk)
            return
        producer = Producer(
            {
                "bootstrap.servers": settings.kafka,
                "batch.size": PRODUCER_BATCH_BYTES,
                "queue.buffering.max.messages": 0,
            }
        )
        topic, partitions = settings.topic_prefix + backlog.topic, log.partitions[backlog.topic]
        for route, key, value in backlog.messages:
            producer.produce(topic, value, key, route % partitions)
        producer.flush(PATIENCE)


class Ours(Side):
    def __init__(self, stack: Stack, counts: Callable[[Backend], Awaitable[Counter[str]]]):
        name = "Warmstart" if stack.backend.settings.kafka else "Warmstart, embedded"
        super().__init__(name, stack.program, stack.redis, stack.backend)
        self._read_counts = counts

    async def _finish(self, backlog: Backlog) -> None:
        await self.backend.progress.drain(backlog.topic, patience=PATIENCE)

    async def _counts(self) -> Counter[str]:
        return await self._read_counts(self.backend)


class Baseline(Side):
    """One that keeps its counts in the hash `counts`."""

    async def _finish(self, backlog: Backlog) -> None:
        deadline = time.monotonic() + PATIENCE
        while await self._counts() != self.expected and time.monotonic() < deadline:
            self.program.check()
            await asyncio.sleep(0.05)

    async def _counts(self) -> Counter[str]:
        stored = await self.backend.store.call("HGETALL", "counts")
        return Counter({name.decode(): int(count) for name, count in stored.items()})


@asynccontextmanager
async def baseline(
    bench: Bench, kafka: LocalKafka, name: str, command: Sequence[object]
) -> AsyncIterator[Baseline]:
    """Its topics are made as ours are, and its addresses are in `KAFKA`, `PREFIX` and `REDIS`."""
    async with AsyncExitStack() as stack:
        settings, redis = stack.enter_context(state_for(bench, kafka))
        backend = await stack.enter_async_context(Backend.open(settings))
        where = {"KAFKA": kafka.address, "PREFIX": settings.topic_prefix, "REDIS": settings.redis}
        program = stack.enter_context(started(command, where, bench.folder()))
        yield Baseline(name, program, redis, backend)


async def in_turn(rounds: range, *sides: tuple[Side, Callable[[], Backlog]]) -> list[list[float]]:
    """Each side's cost in each round, on backlogs that its function makes."""
    costs = [[await side.drain(backlog()) for side, backlog in sides] for _ in rounds]
    return [list(own) for own in zip(*costs, strict=True)]
