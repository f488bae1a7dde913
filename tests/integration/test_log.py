"""The contract that both transports keep."""

import asyncio
import time

import pytest

from tests.stacks import embedded_only
from warmstart.backend import connect
from warmstart.events import Topic
from warmstart.log.interface import message


@pytest.fixture
async def log(settings):
    async with connect(settings) as (_, opened):
        yield opened


async def values(log, topic, start=None):
    return [record.value async for records in log.scan(topic, start) for record in records]


async def test_events_of_one_key_keep_their_order(log):
    await log.append(Topic.RATINGS, [message("u", n) for n in range(12_000)])
    assert await values(log, Topic.RATINGS) == [b"%d" % n for n in range(12_000)]


async def test_overlapping_appends_are_all_stored_once(log):
    await asyncio.gather(*(log.append(Topic.REWARDS, [message(f"k{n}", n)]) for n in range(300)))
    assert sorted(map(int, await values(log, Topic.REWARDS))) == list(range(300))
    assert sum(end for _, end in await log.bounds(Topic.REWARDS)) == 300


async def test_a_scan_can_begin_within_one_write(log):
    await log.append(Topic.RATINGS, [message("u", n, route=0) for n in range(10)])
    assert await values(log, Topic.RATINGS, {0: 7}) == [b"7", b"8", b"9"]


async def test_a_reader_goes_back_to_where_it_is_sent(log):
    for n in range(30):
        await log.append(Topic.RATINGS, [message("u", n, route=0)])
    async with log.reader(Topic.RATINGS, shared=True) as reader:
        while 0 not in reader.unplaced:
            await reader.read(0.1)
        for position in 20, 5:
            reader.seek(0, position)
            while not (batches := await reader.read(1)):
                pass
            assert [record.offset for record in batches[0].records] == list(range(position, 30))
            assert batches[0].end == 30


async def test_records_carry_their_time_of_arrival(log):
    before = time.time()
    await log.append(Topic.RATINGS, [message("u", 1)])
    [record] = [each async for records in log.scan(Topic.RATINGS) for each in records]
    assert before - 0.002 <= record.timestamp / 1000 <= time.time()


async def test_a_write_larger_than_a_kafka_batch_is_stored_whole(log):
    await log.append(Topic.RATINGS, [message("u", "x" * 60_000) for _ in range(40)])
    assert len(await values(log, Topic.RATINGS)) == 40


@embedded_only
async def test_only_what_is_both_old_and_consumed_is_trimmed(log):
    for n in range(5):
        await log.append(Topic.RATINGS, [message("u", n)])
    await log.trim(Topic.RATINGS, {0: 5}, before=time.time() - 60)
    assert await log.bounds(Topic.RATINGS) == [(0, 5)]
    await log.trim(Topic.RATINGS, {0: 3}, before=time.time() + 60)
    assert await log.bounds(Topic.RATINGS) == [(3, 5)]
    assert await values(log, Topic.RATINGS) == [b"3", b"4"]
