"""Surroundings that are refused, each with its remedy, and the remedy that `resync` gives."""

import asyncio
import json
import socket
import time

import pytest
from aiokafka import TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, RecordsToDelete

from tests.faults.cluster import ask
from tests.stacks import embedded_only, in_process, kafka_only
from warmstart.backend import Backend, connect
from warmstart.errors import WarmstartError
from warmstart.events import Topic
from warmstart.state import checks, keys
from warmstart_console.stack.child import LOOPBACK
from warmstart_console.stack.server import listen, serving

SEEN = json.dumps({"experiment": "home", "arm": "a", "reward": 1}).encode()


async def refusal(settings, meanwhile=None):
    """Why the services do not start, or why they stop by themselves."""
    with pytest.raises(WarmstartError) as refused, listen(LOOPBACK, 0) as listener:
        async with serving(settings, listener) as running, asyncio.timeout(120):
            if meanwhile:
                await meanwhile()
            await running.ended.wait()
    return str(refused.value)


async def observe(settings, count, *, work):
    """Log so many observations on partition 0. With `work`, return the total once they count."""
    async with in_process(settings, work=["bandit"] if work else []) as stack:
        design = {"arms": ["a"], "policies": {"p": {"kind": "ucb"}}}
        await stack.call("PUT", "experiments/home", design)
        for _ in range(count):
            await stack.backend.log.append(Topic.REWARDS, [(0, b"", SEEN)])
        return work and (await stack.experiment("home"))["policies"]["p"]["arms"]["a"]["pulls"]


async def administer(settings, change):
    admin = AIOKafkaAdminClient(bootstrap_servers=settings.kafka)
    await admin.start()
    try:
        await change(admin)
    finally:
        await admin.close()


@embedded_only
async def test_a_redis_that_evicts_is_refused(settings, redis):
    ask(redis.url, "CONFIG SET", "maxmemory-policy", "allkeys-lru")
    assert "set its maxmemory-policy to noeviction" in await refusal(settings)


@embedded_only
async def test_a_redis_that_a_power_cut_would_spoil_is_warned_of(settings, redis, caplog):
    async def remedies():
        caplog.clear()
        async with in_process(settings, work=()):
            return [line.partition("; ")[2] for line in caplog.messages if "power cut" in line]

    assert await remedies() == []
    ask(redis.url, "CONFIG SET", "aof-load-truncated", "yes", "appendfsync", "everysec")
    assert await remedies() == ["set aof-load-truncated no", "set appendfsync always"]
    ask(redis.url, "ACL SETUSER", "default", "-config")
    assert await remedies() == []


@embedded_only
async def test_data_from_a_newer_release_is_refused_and_left_alone(settings, redis):
    ask(redis.url, "SET", keys.FORMAT, checks.FORMAT + 1)
    assert "upgrade Warmstart" in await refusal(settings)
    assert ask(redis.url, "DBSIZE") == 1


@embedded_only
async def test_the_services_stop_when_redis_comes_back_empty(settings, redis):
    async def empty():
        ask(redis.url, "FLUSHALL")

    assert "warmstart restore" in await refusal(settings, empty)


@kafka_only
async def test_more_partitions_stop_the_services_and_keep_them_from_starting(settings):
    async def widen():
        more = {f"{settings.topic_prefix}ratings": NewPartitions(6)}
        await administer(settings, lambda admin: admin.create_partitions(more))

    for said in await refusal(settings, widen), await refusal(settings):
        assert "ratings has 6 partitions, but the state in Redis is laid out for 4" in said


async def test_a_gap_in_the_log_stops_the_worker_until_resync_accepts_it(settings, shell):
    assert await observe(settings, 2, work=True) == 2
    await observe(settings, 10, work=False)
    if settings.kafka:
        lost = {TopicPartition(f"{settings.topic_prefix}rewards", 0): RecordsToDelete(9)}
        await administer(settings, lambda admin: admin.delete_records(lost))
    else:
        async with Backend.open(settings) as backend:
            await backend.log.trim(Topic.REWARDS, {0: 9}, time.time() + 60)
    said = await refusal(settings)
    assert "up to 2, but the log holds 9 to 12" in said
    assert "warmstart resync" in said

    shell.env |= settings.environment()
    assert "7 events were skipped" in shell.run("resync").stdout
    assert await observe(settings, 0, work=True) == 5


@kafka_only
async def test_a_new_log_is_refused_until_resync_and_then_read_from_its_start(settings, shell):
    assert await observe(settings, 2, work=True) == 2
    moved = settings.model_copy(update={"topic_prefix": f"new.{settings.topic_prefix}"})
    async with connect(moved) as (_, log):
        await log.append(Topic.REWARDS, [(0, b"", SEEN)] * 5)
    assert "warmstart resync" in await refusal(moved)

    shell.configure(redis=settings.redis, topic_prefix=moved.topic_prefix)
    assert "--kafka" in shell.run("resync", check=False).stderr
    assert moved.topic_prefix in shell.run("resync", "--kafka", moved.kafka).stdout
    assert await observe(moved, 0, work=True) == 7
    assert "warmstart resync" in await refusal(settings)


@pytest.mark.parametrize("away", ["Redis", "Kafka"])
@pytest.mark.parametrize("silent", [False, True], ids=["closed", "silent"])
def test_what_cannot_be_reached_is_named_in_one_line(shell, redis, away, silent):
    with socket.socket() as held:
        held.bind((LOOPBACK, 0))
        if silent:
            held.listen()
        address = f"{LOOPBACK}:{held.getsockname()[1]}"
        if away == "Redis":
            shell.configure(redis=f"redis://:secret@{address}?socket_timeout=1")
        else:
            shell.configure(redis=redis.url, kafka=address)
        done = shell.run("serve", "bandit", "--port", 0, check=False)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert line.startswith(f"warmstart: {away} at {address} ")
    assert "secret" not in line
