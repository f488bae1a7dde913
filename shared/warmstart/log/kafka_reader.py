"""Reading Kafka from positions that Redis owns, while the group moves partitions about."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from aiokafka import ConsumerRebalanceListener, TopicPartition

from warmstart.errors import UnavailableError
from warmstart.log.interface import Batch, BrokenReaderError, Positions
from warmstart.log.kafka_clients import PATIENCE, failures
from warmstart.settings import Settings


class KafkaReader(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, settings: Settings, consumer: Any, topic: str) -> None:
        self._settings = settings
        self._consumer = consumer
        self._topic = topic
        self._assigned: set[int] = set()
        self._positions: Positions = {}

    # aiokafka only logs an exception in these two, so they do no I/O.
    def on_partitions_revoked(self, revoked: Collection[Any]) -> None:
        self._assigned, self._positions = set(), {}

    def on_partitions_assigned(self, assigned: Collection[Any]) -> None:
        self._assigned, self._positions = {each.partition for each in assigned}, {}

    @property
    def placed(self) -> set[int]:
        return set(self._positions)

    @property
    def unplaced(self) -> set[int]:
        return self._assigned - self.placed

    def seek(self, partition: int, position: int) -> None:
        if partition in self._assigned:
            self._consumer.seek(TopicPartition(self._topic, partition), position)
            self._positions[partition] = position

    def unplace(self) -> None:
        self._positions = {}

    async def read(self, timeout: float) -> list[Batch]:
        positions, batches = self._positions, []
        # One unforeseen error ends a consumer's background tasks, and it then repeats that error.
        async with failures(self._settings, timeout + 3 * PATIENCE, BrokenReaderError):
            fetched = await self._consumer.getmany(timeout_ms=int(timeout * 1000))
            for partition, position in positions.items():
                if positions is not self._positions:
                    return []
                name = TopicPartition(self._topic, partition)
                # Transaction markers move the position although they are not records.
                positions[partition] = await self._consumer.position(name)
                if positions[partition] != position or name in fetched:
                    batches.append(Batch(partition, fetched.get(name, []), positions[partition]))
        return batches

    async def report(self, positions: Positions) -> None:
        offsets = {TopicPartition(self._topic, p): at for p, at in positions.items()}
        with suppress(UnavailableError):
            async with failures(self._settings, 2):
                await self._consumer.commit(offsets)
