"""Backups taken from a running stack, and what comes of restoring them."""

import asyncio
import json
from contextlib import contextmanager
from itertools import count
from zipfile import ZipFile

import pytest

from tests.faults.cluster import ask, redis_cluster
from tests.stacks import BASICS, embedded_only, in_process
from warmstart.backend import Backend
from warmstart.errors import WarmstartError
from warmstart.events import Topic
from warmstart.settings import Settings
from warmstart.state import backup
from warmstart.state.store import Store
from warmstart_console.generate import generate_ratings
from warmstart_console.stack.local_redis import LocalRedis

DESIGN = {"arms": ["a"], "policies": {"p": {"kind": "ucb"}}}
SEEN = {"experiment": "home", "arm": "a", "reward": 1}


async def totals(stack):
    return (await stack.experiment("home"))["policies"]["p"]["arms"]["a"]


async def restore(url, file):
    async with Store.open(url) as store:
        await backup.restore(store, file)


@contextmanager
def empty_redis(folder, clustered=False):
    if clustered:
        with redis_cluster(folder) as nodes:
            yield nodes[0].url
    else:
        with LocalRedis(folder) as redis:
            yield redis.url


@pytest.fixture
async def file(stack, tmp_path):
    await stack.call("PUT", "experiments/home", DESIGN)
    await stack.produce("rewards", SEEN)
    await backup.back_up(stack.backend.store, tmp_path / "backup")
    return tmp_path / "backup"


@pytest.mark.parametrize("clustered", [False, True], ids=["single", "cluster"])
async def test_a_backup_amid_traffic_counts_each_logged_event_once(tmp_path, transport, clustered):
    def on(url):
        return Settings.load(data_dir=tmp_path, redis=url, **(BASICS | transport))

    async def send(stack):
        for user in count():
            await stack.post("rewards", [SEEN] * 20)
            await stack.post("ratings", {"user": user, "item": "i", "rating": 1})
            flowing.set()
            if saved.is_set():
                return

    flowing, saved = asyncio.Event(), asyncio.Event()
    with empty_redis(tmp_path / "old", clustered) as url:
        async with in_process(on(url)) as stack:
            await stack.call("PUT", "experiments/home", DESIGN)
            await stack.produce("rewards", SEEN)
            sending = asyncio.gather(*(send(stack) for _ in range(4)))
            await flowing.wait()
            await backup.back_up(stack.backend.store, tmp_path / "backup")
            saved.set()
            await sending
    with empty_redis(tmp_path / "new", clustered) as url:
        await restore(url, tmp_path / "backup")
        async with in_process(on(url)) as stack:
            logged = sum((await stack.backend.progress.ends(Topic.REWARDS)).values())
            assert logged > 20
            assert await totals(stack) == {"pulls": logged, "reward": logged}
            users = {event["user"] for event in await stack.events("ratings")}
            assert {profile.user async for profile in stack.backend.profiles.scan()} == users


@embedded_only
async def test_the_commands_carry_everything_to_a_new_data_folder(stack, settings, shell, tmp_path):
    await stack.call("PUT", "items", [{"id": n, "title": f"Film {n}"} for n in range(1, 31)])
    await stack.load(generate_ratings(users=200, items=30, seed=0))
    await stack.train("popu")
    stage = await stack.post("questionnaire", {"user": "u"})
    await stack.call("PUT", "experiments/home", DESIGN)
    decision = await stack.post("decisions", {"experiment": "home", "user": "u"})
    await stack.produce("rewards", SEEN | {"id": "once"})

    shell.configure(redis=settings.redis)
    await asyncio.to_thread(shell.run, "backup", "first")
    assert (tmp_path / "first").stat().st_mode & 0o777 == 0o600
    del shell.env["WARMSTART_REDIS"]
    await asyncio.to_thread(shell.run, "restore", "first")
    await asyncio.to_thread(shell.run, "backup", "of-the-stopped-folder")

    with empty_redis(tmp_path / "new") as url:
        await restore(url, tmp_path / "of-the-stopped-folder")
        async with in_process(settings.model_copy(update={"redis": url})) as restored:
            assert await restored.post("questionnaire", {"user": "u"}) == stage
            assert (await restored.post("questionnaire", {"user": "new"}))["model"] == "v1"
            rewards = [SEEN | {"id": "once"}, {"decision": decision["id"], "reward": 0.5}]
            await restored.post("rewards", rewards)
            assert await totals(restored) == {"pulls": 2, "reward": 1.5}


@embedded_only
async def test_a_redis_that_a_command_has_only_looked_at_can_be_restored_into(
    settings, file, tmp_path
):
    with LocalRedis(tmp_path / "new") as new:
        moved = settings.model_copy(update={"redis": new.url})
        async with Backend.open(moved, bind=False):
            pass
        await restore(new.url, file)
        async with in_process(moved) as restored:
            assert (await totals(restored))["pulls"] == 1


@embedded_only
async def test_a_restore_never_overwrites_data(stack, settings, file):
    await stack.produce("rewards", SEEN)
    with pytest.raises(WarmstartError, match="already holds"):
        await restore(settings.redis, file)
    assert (await totals(stack))["pulls"] == 2


@embedded_only
async def test_a_damaged_or_newer_file_is_refused_before_any_write(file, tmp_path):
    whole = file.read_bytes()
    with ZipFile(file) as archive:
        content = archive.read(archive.namelist()[-1])
    with ZipFile(newer := tmp_path / "newer", "w") as archive:
        archive.writestr(backup.MANIFEST, json.dumps({"layout": backup.LAYOUT + 1, "format": 1}))
    refused = {
        b"user,item,rating\n": "not a whole backup",
        whole[:-100]: "not a whole backup",
        whole.replace(content, content[::-1]): "not a whole backup",
        newer.read_bytes(): "newer release",
    }
    with empty_redis(tmp_path / "new") as url:
        for damaged, reason in refused.items():
            file.write_bytes(damaged)
            with pytest.raises(WarmstartError, match=reason):
                await restore(url, file)
        assert ask(url, "DBSIZE") == 0


@embedded_only
async def test_nothing_starts_on_half_a_restore_and_it_can_be_run_again(settings, file, tmp_path):
    with empty_redis(tmp_path / "new") as url:
        settings = settings.model_copy(update={"redis": url})
        ask(url, "ACL SETUSER", "default", "resetkeys", "~*{bandit:*", "~*:format")
        with pytest.raises(WarmstartError, match="permissions"):
            await restore(url, file)
        ask(url, "ACL SETUSER", "default", "allkeys")
        with pytest.raises(WarmstartError, match="part of a backup"):
            async with Backend.open(settings):
                pass
        await restore(url, file)
        async with in_process(settings) as restored:
            assert (await totals(restored))["pulls"] == 1
