"""The log on Apache Kafka, through aiokafka."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRebalanceListener, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code
from aiokafka.helpers import create_ssl_context

from warmstart.errors import UnavailableError, WarmstartError
from warmstart.events import Topic
from warmstart.log.interface import Batch, Bounds, Log, Message, Positions, Reader
from warmstart.settings import Settings

PATIENCE = 10
"""Seconds after which a broker that does not answer counts as away."""


def connection_options(settings: Settings) -> dict[str, Any]:
    secure = settings.kafka_protocol.endswith("SSL")
    return {
        "bootstrap_servers": (settings.kafka or "").removeprefix("kafka://").split(","),
        "client_id": "warmstart",
        "security_protocol": settings.kafka_protocol,
        "ssl_context": create_ssl_context(cafile=settings.kafka_ca_file) if secure else None,
        "sasl_mechanism": settings.kafka_mechanism,
        "sasl_plain_username": settings.kafka_username,
        "sasl_plain_password": settings.kafka_password,
    }


@asynccontextmanager
async def _failures(settings: Settings, patience: float = PATIENCE) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(patience):
            yield
    except (KafkaError, OSError) as error:
        cause = str(error) or f"no answer in {patience:g} seconds"
        raise UnavailableError(f"Kafka at {settings.kafka} failed: {cause}") from error


async def _stop(client: Any) -> None:
    # A client whose broker is away would wait for it for ever.
    with suppress(TimeoutError, KafkaError):
        await asyncio.wait_for(client.stop(), 3)


class KafkaLog(Log):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        if settings.kafka_protocol.startswith("SASL") and not (
            settings.kafka_username and settings.kafka_password
        ):
            raise WarmstartError("SASL needs WARMSTART_KAFKA_USERNAME and WARMSTART_KAFKA_PASSWORD")
        self._settings = settings
        self._options = connection_options(settings)
        self._names = {topic: f"{settings.topic_prefix}{topic}" for topic in Topic}
        self._admin = AIOKafkaAdminClient(**self._options)
        self._offsets = self._consumer()
        self._producer: Any = None
        self._connecting = asyncio.Lock()

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: Settings) -> AsyncIterator[KafkaLog]:
        log = cls(settings)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(log._admin.close)
            stack.push_async_callback(_stop, log._offsets)
            stack.push_async_callback(log._drop_producer)
            async with _failures(settings):
                await log._admin.start()
                await log._create_topics()
                await log._offsets.start()
                cluster = (await log._admin.describe_cluster())["cluster_id"]
            log.name = f"{settings.topic_prefix}* on Kafka cluster {cluster}"
            yield log

    async def count_partitions(self) -> dict[Topic, int]:
        async with _failures(self._settings):
            described = await self._admin.describe_topics()
        counts = {topic["topic"]: len(topic["partitions"]) for topic in described}
        return {topic: counts[name] for topic, name in self._names.items() if counts.get(name)}

    async def bounds(self, topic: Topic) -> list[Bounds]:
        partitions = self._all(topic)
        async with _failures(self._settings):
            first = await self._offsets.beginning_offsets(partitions)
            end = await self._offsets.end_offsets(partitions)
        return [Bounds(first[partition], end[partition]) for partition in partitions]

    @asynccontextmanager
    async def reader(self, topic: Topic, *, shared: bool) -> AsyncIterator[Reader]:
        name = self._names[topic]
        consumer = self._consumer(group=f"{name}.workers" if shared else None)
        reader = KafkaReader(self._settings, consumer, name)
        try:
            async with _failures(self._settings):
                await consumer.start()
            if shared:
                consumer.subscribe([name], listener=reader)
            else:
                consumer.assign(self._all(topic))
                reader.on_partitions_assigned(self._all(topic))
            yield reader
        finally:
            await _stop(consumer)

    async def trim(self, topic: Topic, consumed: Positions | None, before: float) -> None:
        """The broker's own retention applies."""

    async def _write(self, topic: Topic, partition: int, messages: Sequence[Message]) -> int:
        async with _failures(self._settings):
            producer = await self._connected_producer()
            batches = [producer.create_batch()]
            for _, key, value in messages:
                while batches[-1].append(timestamp=None, key=key, value=value) is None:
                    batches.append(producer.create_batch())
            try:
                for batch in batches:
                    sent = await producer.send_batch(batch, self._names[topic], partition=partition)
                    offset: int = (await sent).offset + batch.record_count()
            except KafkaError:
                # After a refused batch an idempotent producer's sequence is broken for good.
                await self._drop_producer()
                raise
        return offset

    async def _connected_producer(self) -> Any:
        async with self._connecting:
            if self._producer is None:
                producer = AIOKafkaProducer(
                    **self._options, acks="all", enable_idempotence=True, max_batch_size=512 * 1024
                )
                async with AsyncExitStack() as on_failure:
                    on_failure.push_async_callback(_stop, producer)
                    await producer.start()
                    on_failure.pop_all()
                self._producer = producer
            return self._producer

    async def _drop_producer(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            await _stop(producer)

    async def _create_topics(self) -> None:
        while len(existing := await self.count_partitions()) < len(Topic):
            # Rewards and decisions must be partitioned alike, even if a producer made one of them.
            count = existing.get(Topic.REWARDS, self._settings.partitions)
            arrival = {"message.timestamp.type": "LogAppendTime"}
            missing = [
                NewTopic(name, count, 1, topic_configs=arrival)
                for topic, name in self._names.items()
                if topic not in existing
            ]
            for new in missing:
                new.replication_factor = -1  # The broker's default, which the constructor refuses.
            for _, code, *_ in (await self._admin.create_topics(missing)).topic_errors:
                if code not in (0, TopicAlreadyExistsError.errno):
                    raise for_code(code)("the topics could not be created")
            await asyncio.sleep(0.1)
        self.partitions = existing

    def _all(self, topic: Topic) -> list[Any]:
        return [TopicPartition(self._names[topic], p) for p in range(self.partitions[topic])]

    def _consumer(self, group: str | None = None) -> Any:
        return AIOKafkaConsumer(
            **self._options,
            group_id=group,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            partition_assignment_strategy=[RangePartitionAssignor],
            session_timeout_ms=10_000,
            heartbeat_interval_ms=1000,
            # A partition that was just placed waits for the fetch in flight to come back.
            fetch_max_wait_ms=100,
        )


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
        async with _failures(self._settings, timeout + 3 * PATIENCE):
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
            async with _failures(self._settings, 2):
                await self._consumer.commit(offsets)
