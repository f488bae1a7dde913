"""Watching Kafka, Redis and the workers' lag, so as to report it and to push back in time."""

import asyncio
import math
import time
from dataclasses import dataclass, field

from warmstart import metrics
from warmstart.backend import Backend
from warmstart.errors import OverloadedError, UnavailableError
from warmstart.events import CONSUMED, Topic
from warmstart.state.checks import check_log, check_partitions

FULL = 0.85
"""The share of Redis's maxmemory past which the rest is kept for applying what is logged."""
PATIENCE = 4


@dataclass(frozen=True)
class Health:
    time: float
    problem: str | None = None
    """Why Kafka or Redis cannot be used, if so."""
    lag: dict[Topic, int] = field(default_factory=dict)
    logged: dict[Topic, int] = field(default_factory=dict)
    """How many events each topic has ever been given."""
    memory: float = 0
    """The share of maxmemory that the fullest Redis node uses, or 0 where none is set."""


async def measure(backend: Backend) -> Health:
    log, waiting_for = backend.log, f"Redis at {backend.store.address}"
    try:
        async with asyncio.timeout(PATIENCE):
            nodes = await backend.store.nodes()
            at = {topic: await backend.progress.positions(topic) for topic in CONSUMED}
            if backend.settings.kafka:
                waiting_for = f"Kafka at {backend.settings.kafka}"
            bounds = dict(zip(Topic, await asyncio.gather(*map(log.bounds, Topic)), strict=True))
    except UnavailableError as error:
        return Health(time.time(), str(error))
    except TimeoutError:
        return Health(time.time(), f"{waiting_for} gave no answer in {PATIENCE} seconds")
    return Health(
        time.time(),
        lag={
            topic: sum(max(0, end - max(first, at[topic][p])) for p, (first, end) in enumerate(of))
            for topic, of in bounds.items()
            if topic in CONSUMED
        },
        logged={topic: sum(end for _, end in of) for topic, of in bounds.items()},
        memory=max(node["used_memory"] / (node["maxmemory"] or math.inf) for node in nodes),
    )


class Watch:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.health = Health(time.time())

    def admit(self, topic: Topic) -> None:
        """Raise unless there is room for more events on that topic."""
        if self.health.memory > FULL:
            raise UnavailableError("Redis is nearly full; raise its maxmemory")
        if self.health.lag.get(topic, 0) > self._backend.settings.max_lag:
            raise OverloadedError(f"{self.health.lag[topic]} events on {topic} wait to be applied")

    async def measure(self) -> None:
        self.health = await measure(self._backend)
        for topic, lag in self.health.lag.items():
            metrics.LAG.labels(topic).set(lag)
        metrics.REDIS_MEMORY.set(self.health.memory)

    async def keep_house(self) -> None:
        backend = self._backend
        control = await backend.control.refresh()
        check_log(control, backend.log.name)
        born = control.version(control.live).created if control.live else math.nan
        metrics.MODEL_AGE.set_function(lambda: time.time() - born)
        check_partitions(control.partitions, await backend.log.count_partitions())
        for topic in Topic:
            # Dead letters wait for a person, so they are kept seven times as long.
            kept = backend.settings.retention_seconds * (7 if topic == Topic.DEAD_LETTERS else 1)
            consumed = await backend.progress.positions(topic) if topic in CONSUMED else None
            await backend.log.trim(topic, consumed, time.time() - kept)
