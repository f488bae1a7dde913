"""Bad records, and a Redis or a broker that fails, while the services run."""

import asyncio
import json
import signal

import pytest
import uvloop

from tests.faults.cluster import ask, redis_cluster
from tests.stacks import BASICS, embedded_only, eventually, in_process, kafka_only
from warmstart.commit.cursor import COMMIT, Cursor
from warmstart.errors import UnavailableError
from warmstart.events import Topic
from warmstart.log.kafka_clients import failures
from warmstart.settings import Settings
from warmstart.state import keys
from warmstart_console.generate import generate_ratings
from warmstart_console.stack.local_kafka import LocalKafka

SEEN = {"experiment": "home", "arm": "a", "reward": 1}


async def create(stack):
    design = {"arms": ["a"], "policies": {"p": {"kind": "ucb"}}, "reward_window": 1}
    await stack.call("PUT", "experiments/home", design)


async def pulls(stack):
    return (await stack.experiment("home"))["policies"]["p"]["arms"]["a"]["pulls"]


async def status(stack, route="/readyz", body=None):
    return (await stack.http.request("POST" if body else "GET", route, json=body)).status_code


async def becomes(code, *request):
    async def reached():
        return await status(*request) == code

    await eventually(reached, 120)


def once_before(monkeypatch, method, fault):
    """Let the fault strike just before a worker's next call of that method of its cursor."""
    original, struck = getattr(Cursor, method), asyncio.Event()

    async def preceded(*arguments):
        if not struck.is_set():
            struck.set()
            fault()
        return await original(*arguments)

    monkeypatch.setattr(Cursor, method, preceded)
    return struck


async def test_broken_and_null_records_are_dead_lettered_and_the_position_moves_on(stack):
    await create(stack)
    valid, log = json.dumps(SEEN).encode(), stack.backend.log
    await log.append(Topic.REWARDS, [(0, b"k", value) for value in (valid, b"{bad", None, valid)])
    assert await pulls(stack) == 2
    letters = {each["offset"]: each["original"] for each in await stack.events("dead-letters")}
    assert letters == {1: "{bad", 2: None}
    assert (await stack.backend.progress.positions(Topic.REWARDS))[0] == 4


async def test_totals_are_exact_when_redis_fails_a_commit(settings, redis, monkeypatch):
    async with in_process(settings) as stack:
        await create(stack)
        once_before(monkeypatch, "commit", lambda: ask(redis.url, "CONFIG SET", "maxmemory", 1))
        await stack.post("rewards", [SEEN] * 100)
        await eventually(lambda: "errorstat_OOM" in ask(redis.url, "INFO", "errorstats"))
        ask(redis.url, "CONFIG SET", "maxmemory", 0)
        assert await pulls(stack) == 100


async def test_totals_are_exact_when_redis_runs_a_commit_that_timed_out(
    settings, redis, monkeypatch, caplog
):
    impatient = settings.model_copy(update={"redis": f"{redis.url}?socket_timeout=2"})
    async with in_process(settings, work=()) as stack:
        await create(stack)
        await stack.post("rewards", [SEEN] * 100)
        ask(redis.url, "SCRIPT LOAD", COMMIT.source)
        frozen = once_before(
            monkeypatch, "commit", lambda: redis.process.send_signal(signal.SIGSTOP)
        )
        async with in_process(impatient, routes=["bandit"]):
            await frozen.wait()
            caplog.clear()
            await eventually(lambda: "rewards waits and tries again" in caplog.text)
            redis.process.send_signal(signal.SIGCONT)
            assert await pulls(stack) == 100


@embedded_only
async def test_the_outbox_and_consumption_resume_after_the_broker_was_away(
    settings, tmp_path, monkeypatch
):
    with LocalKafka(tmp_path / "kafka") as kafka:
        async with in_process(settings.model_copy(update={"kafka": kafka.address})) as stack:
            await stack.call("PUT", "items", [{"id": n} for n in range(5)])
            killed = once_before(monkeypatch, "_send", kafka.process.kill)
            await status(stack, "/v1/ratings", {"type": "start", "user": "before"})
            await killed.wait()
            await becomes(503, stack)
            assert "Kafka" in (await stack.http.get("/readyz")).text
            assert await status(stack, "/healthz") == 200
            # This waits out the producer's patience, which is also the group's timeout.
            assert await status(stack, "/v1/ratings", {"type": "start", "user": "after"}) == 503

            kafka.process.wait()
            await kafka.start_in_thread()
            await becomes(200, stack)
            await becomes(200, stack, "/v1/questionnaire", {"user": "after"})
            asked = {event["id"]: event["user"] for event in await stack.events("questions")}
            assert sorted(asked.values()) == ["after", "before"]


@embedded_only
async def test_readiness_follows_redis(stack, redis):
    redis.process.kill()
    redis.process.wait()
    await becomes(503, stack)
    assert "Redis" in (await stack.http.get("/readyz")).text
    assert await status(stack, "/healthz") == 200
    assert await status(stack, "/v1/questionnaire", {"user": "u"}) == 503
    await redis.start_in_thread()
    await becomes(200, stack)
    await becomes(200, stack, "/v1/questionnaire", {"user": "u"})


async def test_http_pushes_back_until_the_workers_have_caught_up(settings):
    settings = settings.model_copy(update={"max_lag": 50})
    async with in_process(settings, work=()) as stack:
        await create(stack)
        await stack.post("rewards", [SEEN] * 51)
        await becomes(429, stack, "/v1/rewards", SEEN | {"id": "once"})
        assert (await stack.http.post("/v1/rewards", json=SEEN)).headers["Retry-After"] == "1"
        assert await status(stack, "/v1/ratings", {"type": "start", "user": "u"}) == 200
        async with in_process(settings):
            await becomes(200, stack, "/v1/rewards", SEEN | {"id": "once"})
            assert await pulls(stack) == 52


async def test_http_pushes_back_while_redis_still_has_room_to_commit(stack, redis):
    await create(stack)
    ask(redis.url, "SETRANGE", "ballast", 50_000_000, "x")
    ask(redis.url, "CONFIG SET", "maxmemory", int(ask(redis.url, "INFO")["used_memory"] / 0.9))
    await becomes(503, stack, "/v1/rewards", SEEN | {"id": "once"})
    refusal = await stack.http.post("/v1/rewards", json=SEEN)
    assert "maxmemory" in refusal.text
    assert refusal.headers["Retry-After"] == "1"
    await stack.produce("rewards", SEEN, SEEN | {"id": "once"})
    assert await pulls(stack) == 2
    ask(redis.url, "DEL", "ballast")
    await becomes(200, stack, "/v1/rewards", SEEN)


@embedded_only
async def test_ids_and_consumed_events_are_dropped_in_time(settings):
    short = settings.model_copy(update={"dedup_seconds": 1, "retention_seconds": 1})
    async with in_process(short) as stack:
        await create(stack)
        await stack.post("rewards", [SEEN | {"id": "e"}] * 2)
        assert await pulls(stack) == 1

        async def nothing_is_kept():
            sets = await stack.backend.store.call("EXISTS", *keys.seen(Topic.REWARDS, 0))
            return not sets and await stack.backend.log.bounds(Topic.REWARDS) == [(2, 2)]

        await eventually(nothing_is_kept)
        await stack.post("rewards", SEEN | {"id": "e"})
        assert await pulls(stack) == 2


async def test_all_of_it_works_on_a_redis_cluster(tmp_path, transport):
    with redis_cluster(tmp_path) as nodes:
        settings = Settings.load(data_dir=tmp_path, redis=nodes[1].url, **(BASICS | transport))
        async with in_process(settings) as stack:
            await stack.call("PUT", "items", [{"id": "new", "title": "New"}])
            assert (await stack.post("questionnaire", {"user": "early"}))["model"] == "fallback"
            await stack.load(generate_ratings(users=200, items=30, seed=0))
            await stack.train("popu", stages=(2,))
            stage = await stack.post("questionnaire", {"user": "u"})
            answers = [{"item": item["id"], "rating": 5} for item in stage["items"]]
            assert (await stack.post("questionnaire", {"user": "u", "answers": answers}))["done"]
            assert len((await stack.post("recommendations", {"user": "u"}))["items"]) == 10
            await stack.call("DELETE", "users", user="u")
            assert (await stack.backend.profiles.get(["u"]))["u"].ratings == {}

            await create(stack)
            await stack.post("decisions", [{"experiment": "home", "user": n} for n in range(50)])
            await stack.produce("rewards", SEEN, b"{bad")
            assert await pulls(stack) == 51
            assert len(await stack.call("GET", "dead-letters")) == 1
            assert (await stack.call("GET", "timeline", experiment="home"))["arms"] == ["a"]
            assert await status(stack) == 200
        assert sum(ask(node.url, "DBSIZE") > 0 for node in nodes) > 1


@kafka_only
def test_a_connection_lost_just_before_a_write_is_an_outage_under_uvloop(settings):
    async def write_after_loss():
        host, port = settings.kafka.split(":")
        _, writer = await asyncio.open_connection(host, port)
        writer.close()
        await writer.wait_closed()
        async with failures(settings):
            writer.write(b"request")

    with pytest.raises(UnavailableError, match="Kafka at"):
        uvloop.run(write_after_loss())
