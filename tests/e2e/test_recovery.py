"""`warmstart up` after it was killed, and how processes end when they are told to."""

import json
import os
import signal
from contextlib import nullcontext

import psutil
import pytest

from tests.faults.cluster import ask
from tests.stacks import eventually
from warmstart_console.stack.local_kafka import LocalKafka

DESIGN = {"arms": ["a"], "policies": {"p": {"kind": "ucb"}}}
SEEN = {"experiment": "home", "arm": "a", "reward": 1}


def acknowledged(up, method, route, body=None):
    return up.http.request(method, f"/v1/{route}", json=body).raise_for_status().json()


async def reaches(up, pulls):
    def counted():
        reply = up.http.get("/v1/experiments/home")
        return reply.is_success and reply.json()["policies"]["p"]["arms"]["a"]["pulls"] >= pulls

    await eventually(counted)
    return acknowledged(up, "GET", "experiments/home")["policies"]["p"]["arms"]["a"]["pulls"]


def redis_of(up):
    [child] = [each for each in psutil.Process(up.pid).children() if "redis" in each.name()]
    return child


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


async def test_up_comes_back_whole_after_each_kind_of_death(shell):
    up = shell.serve("up")
    acknowledged(up, "PUT", "experiments/home", DESIGN)
    acknowledged(up, "PUT", "items", [{"id": n} for n in range(20)])
    stage = acknowledged(up, "POST", "questionnaire", {"user": "u"})
    assert "in use by another" in shell.run("up", "--port", 0, check=False).stderr

    for deaths, victims in enumerate([("redis",), ("up",), ("up", "redis")], start=1):
        redis = redis_of(up)
        acknowledged(up, "POST", "rewards", [SEEN] * 5000)
        for victim in victims:
            (up if victim == "up" else redis).kill()
        if "up" in victims:
            up.wait()
            up = shell.serve("up")
        await eventually(lambda redis=redis: has_ended(redis))
        assert await reaches(up, 5000 * deaths) == 5000 * deaths
        assert acknowledged(up, "POST", "questionnaire", {"user": "u"}) == stage

    redis = redis_of(up)
    up.terminate()
    assert up.wait() == 0
    assert has_ended(redis)
    assert "no stack is running" in shell.run("status", check=False).stderr


def test_a_script_that_was_cut_short_on_disk_never_takes_effect(redis):
    script = "redis.call('INCR', 'count'); redis.call('INCR', 'position')"
    for lost_bytes in 20, 0:
        ask(redis.url, "EVAL", script, 0)
        redis.process.kill()
        redis.process.wait()
        [file] = redis.folder.rglob("*.incr.aof")
        os.truncate(file, file.stat().st_size - lost_bytes)
        redis.start()
    assert ask(redis.url, "MGET", "count", "position") == [b"1", b"1"]


async def test_sigterm_during_start_up_leaves_no_child(shell):
    up = shell.serve("up", wait=False)
    file = shell.folder / "data" / "redis" / "process"
    pid = int((await eventually(lambda: file.exists() and file.read_text(), 120)).split()[0])
    up.terminate()
    up.wait()
    assert not psutil.pid_exists(pid)
    assert "Traceback" not in up.output.read_text()


@pytest.mark.parametrize("away", ["redis", "kafka"])
async def test_sigterm_ends_a_service_cleanly_while_storage_is_away(shell, redis, tmp_path, away):
    with LocalKafka(tmp_path / "kafka") if away == "kafka" else nullcontext(redis) as server:
        shell.configure(redis=redis.url, kafka=getattr(server, "address", ""))
        workers = [shell.serve("serve", "bandit") for _ in range(2)]
        for worker, fault in zip(workers, [signal.SIGSTOP, signal.SIGKILL], strict=True):
            server.process.send_signal(fault)
            await eventually(lambda http=worker.http: http.get("/readyz").status_code == 503)
            worker.terminate()
            assert worker.wait() == 0
            assert all(line["level"] != "error" for line in map(json.loads, worker.output.open()))
