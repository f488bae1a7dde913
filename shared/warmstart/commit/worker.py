"""The batch loop that applies one topic to Redis, each event exactly once."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import Any, Generic

from pydantic import ValidationError
from xxhash import xxh3_128_digest

from warmstart import limits, metrics
from warmstart.commit.changes import Changes
from warmstart.commit.consumer import Consumer, Effect
from warmstart.commit.cursor import Cursor, FencedError
from warmstart.errors import InvalidInputError, UnavailableError, WarmstartError
from warmstart.events import Topic
from warmstart.fields import describe
from warmstart.log.interface import Batch, BrokenReaderError, Log, Reader, Record
from warmstart.state.checks import check_log
from warmstart.state.control import ControlShelf
from warmstart.state.store import Store
from warmstart.tasks import finish_all

logger = logging.getLogger(__name__)

TEND_EVERY = 0.5
SMALL_BATCH = 2000


class Worker(Generic[Effect]):
    def __init__(
        self, store: Store, log: Log, consumer: Consumer[Effect], linger: float = 0
    ) -> None:
        """After a small batch it waits `linger` seconds, so that a trickle costs few commits."""
        self._linger = linger
        self._store = store
        self._log = log
        self._control = ControlShelf(store)
        self._consumer = consumer
        self._topic = consumer.topic
        self._cursors: dict[int, Cursor] = {}
        self._tended = 0.0
        self._stopping = False

    async def run(self) -> None:
        """Consume until `stop`, and outlast any absence of Kafka or Redis."""
        while not self._stopping:
            try:
                async with self._log.reader(self._topic, shared=True) as reader:
                    while not self._stopping:
                        await self._step(reader)
            except UnavailableError as error:
                await self._pause(error)

    def stop(self) -> None:
        """Let `run` return after the batch in flight."""
        self._stopping = True

    async def _step(self, reader: Reader) -> None:
        try:
            await finish_all(self._claim(reader, partition) for partition in reader.unplaced)
            if time.monotonic() - self._tended > TEND_EVERY:
                await self._tend(reader)
            if batches := await reader.read(TEND_EVERY / 2):
                await self._consumer.refresh()
                await finish_all(map(self._process, batches))
                if self._linger and sum(len(batch.records) for batch in batches) < SMALL_BATCH:
                    await asyncio.sleep(self._linger)
        except BrokenReaderError:
            raise
        except (FencedError, UnavailableError) as error:
            # Whether the last commit ran is unknown. The stored position has the answer.
            metrics.RECOVERIES.labels(self._topic).inc()
            reader.unplace()
            if isinstance(error, UnavailableError):
                await self._pause(error)

    async def _pause(self, error: UnavailableError) -> None:
        logger.warning("%s; %s waits and tries again", error, self._topic)
        await asyncio.sleep(1)

    async def _claim(self, reader: Reader, partition: int) -> None:
        cursor = Cursor(self._store, self._log, self._topic, partition)
        await cursor.load()
        # In a Redis that was emptied, or moved to another log, the position means nothing.
        check_log(await self._control.refresh(), self._log.name)
        self._cursors[partition] = cursor
        reader.seek(partition, await self._position_in_log(cursor))

    async def _position_in_log(self, cursor: Cursor) -> int:
        first, end = bounds = await cursor.bounds()
        if cursor.position is None:
            return first
        if not bounds.holds(cursor.position):
            await cursor.verify()
            raise WarmstartError(
                f"Redis has applied partition {cursor.partition} of {self._topic} up to "
                f"{cursor.position}, but the log holds {first} to {end}. Connect the log that "
                "this Redis belongs to, or accept the gap with `warmstart resync`"
            )
        return cursor.position

    async def _tend(self, reader: Reader) -> None:
        await self._consumer.refresh()
        cursors = [self._cursors[partition] for partition in reader.placed]
        for cursor in cursors:
            await cursor.verify()  # Or a rollback of Redis would go unseen while the log is idle.
            await cursor.expire_seen(self._consumer.horizon)
            changes = Changes(self._topic, cursor.partition)
            await self._consumer.tend(changes)
            if changes.commands or changes.outgoing:
                await cursor.commit(changes, cursor.position or await self._position_in_log(cursor))
        if positions := {
            cursor.partition: cursor.position for cursor in cursors if cursor.position
        }:
            await reader.report(positions)
        self._tended = time.monotonic()

    async def _process(self, batch: Batch) -> None:
        began, cursor = time.perf_counter(), self._cursors[batch.partition]
        if not batch.records or batch.records[0].offset != cursor.position:
            # Transaction markers leave harmless gaps. Records lost to retention do not.
            position = await self._position_in_log(cursor)
            if batch.end < position or (batch.records and batch.records[0].offset < position):
                raise FencedError

        changes = Changes(self._topic, batch.partition)
        effects = self._sift(batch.records, changes)
        digests = [key for key in effects if isinstance(key, bytes)]
        if repeats := await cursor.seen(digests):
            for digest in repeats:
                effects.pop(digest, None)
            digests = [digest for digest in digests if digest in effects]
        rejected = len(changes.outgoing.get(Topic.DEAD_LETTERS, ()))
        forwarded = len(changes.outgoing.get(self._topic, ()))
        if effects:
            await self._consumer.apply(list(effects.values()), changes)
        await cursor.commit(changes, batch.end, digests)

        outcomes = {"applied": len(effects), "rejected": rejected, "forwarded": forwarded}
        outcomes["repeated"] = len(batch.records) - sum(outcomes.values())
        for outcome, count in outcomes.items():
            metrics.EVENTS.labels(self._topic, outcome).inc(count)
        metrics.COMMIT_SECONDS.labels(self._topic).observe(time.perf_counter() - began)

    def _sift(self, records: Sequence[Record], changes: Changes) -> dict[bytes | int, Effect]:
        """Reject and forward what does not belong here. The rest is keyed by digest or offset."""
        parse, admit = self._consumer.schema.validator.validate_json, self._consumer.admit
        partitions, here = self._log.partitions[self._topic], changes.partition
        effects: dict[bytes | int, Effect] = {}
        for record in records:
            value = record.value
            try:
                if not value or len(value) > limits.EVENT_BYTES:
                    raise InvalidInputError(f"an event is JSON of 1 to {limits.EVENT_BYTES} bytes")
                event = parse(value)
                route, identity, effect = admit(event, record)
            except ValidationError as error:
                changes.reject(record, describe(error))
            except InvalidInputError as error:
                changes.reject(record, str(error))
            else:
                if route is not None and route % partitions != here:
                    self._forward(event, record, route, changes)
                elif identity is None:
                    effects[record.offset] = effect
                else:
                    effects.setdefault(xxh3_128_digest(identity.encode()), effect)
        return effects

    def _forward(self, event: dict[str, Any], record: Record, route: int, changes: Changes) -> None:
        # The outbox may send it twice, so it needs an id; and it keeps its first time of arrival.
        # The id holds that time, as a new log repeats offsets whose ids are still remembered.
        made_up = f"{changes.origin(record)}:{record.timestamp}"
        stamped = {"id": made_up, "time": record.timestamp / 1000, **event}
        changes.emit(self._topic, event.get("user") or stamped["id"], stamped, route)
