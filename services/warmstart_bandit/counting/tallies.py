"""Reading and writing tallies."""

import asyncio
from collections.abc import Collection, Mapping

import msgspec

from warmstart.backend import Backend
from warmstart.commit.changes import Changes
from warmstart.events import Topic
from warmstart.state import keys
from warmstart.state.store import Argument, Store
from warmstart_bandit.counting.tally import Tally

_decode = msgspec.msgpack.Decoder(Tally).decode


async def read_own(
    store: Store, changes: Changes, experiments: Collection[int]
) -> dict[int, Tally]:
    """The tallies of the partition that is being changed, by experiment code."""
    return await _read(store, keys.tallies(changes.topic, changes.partition), experiments)


def write_own(changes: Changes, tallies: Mapping[int, Tally]) -> None:
    pairs: list[Argument] = []
    for code, tally in tallies.items():
        pairs += code, msgspec.msgpack.encode(tally)
    changes.add_many("HSET", keys.tallies(changes.topic, changes.partition), pairs)


async def read_all(backend: Backend, experiments: Collection[int]) -> dict[int, list[Tally]]:
    """Each experiment's tallies from every partition of both topics."""
    parts = await asyncio.gather(
        *(
            _read(backend.store, keys.tallies(topic, partition), experiments)
            for topic in (Topic.REWARDS, Topic.DECISIONS)
            for partition in range(backend.log.partitions[topic])
        )
    )
    return {code: [part[code] for part in parts] for code in experiments}


async def _read(store: Store, key: str, experiments: Collection[int]) -> dict[int, Tally]:
    stored = await store.call("HMGET", key, *experiments) if experiments else []
    return {
        code: _decode(packed) if packed else Tally()
        for code, packed in zip(experiments, stored, strict=True)
    }
