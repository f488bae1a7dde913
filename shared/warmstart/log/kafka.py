"""The log on Apache Kafka, through aiokafka."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from aiokafka.errors import KafkaConnectionError, KafkaError, TopicAlreadyExistsError, for_code

from warmstart.errors import WarmstartError
from warmstart.events import Topic
from warmstart.log.interface import Bounds, Log, Message, Positions, Reader
from warmstart.log.kafka_clients import connection_options, failures, stop
from warmstart.log.kafka_reader import KafkaReader
from warmstart.settings import Settings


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
            stack.push_async_callback(stop, log._offsets)
            stack.push_async_callback(log._drop_producer)
            async with failures(settings):
                await log._start_admin()
                await log._create_topics()
                await log._offsets.start()
                cluster = (await log._admin.describe_cluster())["cluster_id"]
            log.name = f"{settings.topic_prefix}* on Kafka cluster {cluster}"
            yield log

    async def count_partitions(self) -> dict[Topic, int]:
        async with failures(self._settings):
            described = await self._admin.describe_topics()
        counts = {topic["topic"]: len(topic["partitions"]) for topic in described}
        return {topic: counts[name] for topic, name in self._names.items() if counts.get(name)}

    async def bounds(self, topic: Topic) -> list[Bounds]:
        partitions = self._all(topic)
        async with failures(self._settings):
            first = await self._offsets.beginning_offsets(partitions)
            end = await self._offsets.end_offsets(partitions)
        return [Bounds(first[partition], end[partition]) for partition in partitions]

    @asynccontextmanager
    async def reader(self, topic: Topic, *, shared: bool) -> AsyncIterator[Reader]:
        name = self._names[topic]
        consumer = self._consumer(group=f"{name}.workers" if shared else None)
        reader = KafkaReader(self._settings, consumer, name)
        try:
            async with failures(self._settings):
                await consumer.start()
            if shared:
                consumer.subscribe([name], listener=reader)
            else:
                consumer.assign(self._all(topic))
                reader.on_partitions_assigned(self._all(topic))
            yield reader
        finally:
            await stop(consumer)

    async def trim(self, topic: Topic, consumed: Positions | None, before: float) -> None:
        """The broker's own retention applies."""

    async def _write(self, topic: Topic, partition: int, messages: Sequence[Message]) -> int:
        async with failures(self._settings):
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
                    on_failure.push_async_callback(stop, producer)
                    await producer.start()
                    on_failure.pop_all()
                self._producer = producer
            return self._producer

    async def _drop_producer(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            await stop(producer)

    async def _start_admin(self) -> None:
        try:
            await self._admin.start()
        except KafkaConnectionError:
            # aiokafka only logs the cause, such as a wrong password. One connection raises it.
            options = dict(self._options)
            host, port, _ = collect_hosts(options.pop("bootstrap_servers"))[0]
            (await create_conn(host, port, **options)).close()
            raise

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
