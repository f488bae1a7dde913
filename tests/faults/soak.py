"""Steady traffic under short retention, to see whether memory levels off."""

import asyncio
import time
from collections import Counter
from statistics import mean

import psutil

from tests.faults.traffic import Traffic
from tests.faults.trial import watched
from warmstart.events import Topic
from warmstart.state import keys

SETTINGS = {"retention_seconds": 20, "dedup_seconds": 20, "quiet_seconds": 10}
SAMPLES = 200
TOLERATED_MEGABYTES = {"workers": 4, "the rest of Redis": 0.5}
"""By how much the mean of the last quarter may pass that of the quarter before it."""
KINDS = {
    "a user": ("*:profiles", "HLEN"),
    "a remembered id": ("*:seen:*", "SCARD"),
    "an open questionnaire": ("*:activity", "ZCARD"),
    "a compared user": ("*:compared:*", "SCARD"),
}


async def soak(rig, seed, rate, seconds, say):
    """Whether it levelled off."""
    # Ids are remembered for the longest reward window, if that is longer than the setting.
    await rig.design("onboarding", SETTINGS["dedup_seconds"])
    traffic, began, samples = Traffic(rig, seed), time.monotonic(), []
    async with watched(rig), asyncio.TaskGroup() as group:
        group.create_task(traffic.flow(rate, lambda: len(samples) == SAMPLES))
        while len(samples) < SAMPLES:
            await asyncio.sleep(began + seconds * (len(samples) + 1) / SAMPLES - time.monotonic())
            samples.append(await _megabytes(rig))
    say(f"{traffic.account.sent:,} events in {seconds} s. Mean megabytes in each quarter:")
    level, quarter = True, SAMPLES // 4
    for name in samples[0]:
        means = [mean(s[name] for s in samples[n * quarter :][:quarter]) for n in range(4)]
        say("".join(f"{each:9.2f}" for each in means) + f"  {name}")
        level &= means[3] - means[2] <= TOLERATED_MEGABYTES.get(name, float("inf"))
    await _say_unit_sizes(rig.backend, say)
    return level


async def _megabytes(rig):
    store, sizes = rig.backend.store, Counter()
    for crew in set(rig.crews.values()):
        sizes["workers"] += sum(psutil.Process(w.pid).memory_info().rss for w in crew.workers)
    sizes["users' profiles and hashes"] = kept = sum(
        [await _bytes(store, KINDS[kind][0]) for kind in ("a user", "a compared user")]
    )
    used = sum(node["used_memory"] for node in await store.nodes())
    sizes["the rest of Redis"] = used - kept
    return {name: size / 1e6 for name, size in sizes.items()}


async def _say_unit_sizes(backend, say):
    store = backend.store
    ratings = mean([len(profile.ratings) async for profile in backend.profiles.scan()])
    say(f"Bytes in Redis, with {ratings:.1f} ratings a user:")
    for name, (pattern, counting) in KINDS.items():
        count = sum([await store.call(counting, key) async for key in store.scan(pattern)])
        say(f"{await _bytes(store, pattern) / count:9.0f}  {name}, of {count:,}")
    if not backend.settings.kafka:
        for topic in Topic:
            [(first, end)] = await backend.log.bounds(topic)
            size = await _bytes(store, keys.stream(topic)[0])
            say(f"{size / (end - first):9.0f}  an event in the log of {topic}, of {end - first:,}")


async def _bytes(store, pattern):
    names = [key async for key in store.scan(pattern)]
    return sum([await store.call("MEMORY USAGE", key, "SAMPLES", 0) or 0 for key in names])
