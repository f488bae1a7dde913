"""Seeded events for both services, with a plain account of what they must come to."""

import asyncio
import json
import time
from collections import Counter, defaultdict, deque
from contextlib import suppress
from itertools import count
from random import Random

from confluent_kafka import Producer

from tests.faults.crew import PATIENCE
from tests.faults.rig import ARMS, HISTORY, POLICIES
from tests.stacks import eventually
from warmstart.errors import UnavailableError
from warmstart.events import Topic

ROUND_SECONDS = 0.2
LARGEST_ROUND = 5000
USERS_AT_ONCE = 300
VISITORS = 200
REWARDS = (0, 0, 0.25, 0.5, 1)
"""Their sums are exact in floating point, in any order."""
LONG_AGO = 1_700_000_000
SERVICE = {Topic.RATINGS: "questionnaire", Topic.REWARDS: "bandit"}


class Account:
    def __init__(self):
        self.sent = 0
        self.pulls, self.reward = Counter(), Counter()
        """Of observations and rewarded decisions, by experiment, policy and arm."""
        self.compared = defaultdict(set)
        self.decisions = {}
        self.ratings = defaultdict(dict)
        self.turns = set()
        self.bad = set()


class Traffic:
    def __init__(self, rig, seed):
        self.account = Account()
        self._rig, self._seed, self._ids = rig, seed, count()
        self._earlier = {topic: deque(maxlen=5000) for topic in SERVICE}
        self._scripts, self._undelivered = [], []
        options = {"enable.idempotence": True, "message.timeout.ms": 0, "log_level": 0}
        self._producer = rig.kafka and Producer({"bootstrap.servers": rig.kafka.address} | options)

    async def flow(self, rate, enough):
        """About `rate` events a second until `enough()`. Then all of them are acknowledged."""
        began = time.monotonic()

        async def repeat(step, share):
            rng, done = Random(f"{self._seed} {step.__name__}"), 0
            while not enough():
                await asyncio.sleep(ROUND_SECONDS)
                # A round that a fault has held up is made up for by larger ones.
                due = int(share * rate * (time.monotonic() - began)) - done
                await step(rng, size := max(1, min(due, LARGEST_ROUND)))
                done += size

        async with asyncio.TaskGroup() as group:
            for step, share in (self._observe, 0.4), (self._decide, 0.1), (self._rate, 0.4):
                group.create_task(repeat(step, share))
        if self._producer is not None:
            assert not await asyncio.to_thread(self._producer.flush, PATIENCE)
            assert not self._undelivered, self._undelivered[0]

    async def _observe(self, rng, size):
        events = []
        for _ in range(size):
            policy, arm, reward = rng.choice(POLICIES), rng.choice(ARMS), rng.choice(REWARDS)
            event = {"experiment": "home", "policy": policy, "arm": arm, "reward": reward}
            event["id"] = who = f"e{next(self._ids)}"
            if rng.random() < 0.5:
                event["user"] = who = f"visitor-{rng.randrange(VISITORS)}"
            self.account.pulls["home", policy, arm] += 1
            self.account.reward["home", policy, arm] += reward
            self.account.compared[policy].add(who)
            events.append(event)
        await self._send(rng, Topic.REWARDS, events)
        bad = rng.choice([{"decision": "forged"}, {"experiment": "home", "arm": "none"}])
        await self._spoil(rng, Topic.REWARDS, bad | {"reward": 1})

    async def _decide(self, rng, size):
        asked, events = time.time(), []
        users = [f"visitor-{rng.randrange(VISITORS)}" for _ in range(size)]
        for decision in await self._decisions("home", users):
            if rng.random() < 0.7:
                reward = rng.choice(REWARDS)
                self.account.reward["home", decision["policy"], decision["arm"]] += reward
                events.append({"decision": decision["id"], "reward": reward, "time": asked})
        await self._send(rng, Topic.REWARDS, events)

    async def _rate(self, rng, size):
        if users := [f"u{next(self._ids)}" for _ in range(USERS_AT_ONCE - len(self._scripts))]:
            decisions = await self._decisions("onboarding", users)
            self._scripts += map(_script, [rng] * len(users), users, decisions)
        events = []
        while self._scripts and len(events) < size:
            script = self._scripts[place := rng.randrange(len(self._scripts))]
            events.append(event := script.popleft() | {"id": f"e{next(self._ids)}"})
            if not script:
                del self._scripts[place]
            self._enter(event)
        await self._send(rng, Topic.RATINGS, events)
        await self._spoil(rng, Topic.RATINGS, {"user": "stray", "item": "1", "rating": 55})

    def _enter(self, event):
        self.account.turns.add((event["user"], event["time"]))
        ratings = self.account.ratings[event["user"]]
        if event.get("type") == "forget":
            ratings.clear()
        elif "item" in event and event["time"] > ratings.get(event["item"], (None, 0))[1]:
            ratings[event["item"]] = event["rating"], event["time"]

    async def _decisions(self, experiment, users):
        requests = [{"experiment": experiment, "user": user} for user in users]
        decisions = await self._rig.call("bandit", "POST", "decisions", requests)
        self.account.sent += len(decisions)
        self.account.decisions |= {d["id"]: (experiment, d["policy"], d["arm"]) for d in decisions}
        return decisions

    async def _send(self, rng, topic, events):
        """By HTTP, or to Kafka with or without a key and an id. Some earlier ones go again."""
        earlier, posted = self._earlier[topic], []
        repeats = rng.choices(earlier, k=len(events) // 20) if earlier else []
        for n, event in enumerate(events + repeats):
            if self._producer is None or rng.random() < 0.3:
                posted.append(event)
            elif n < len(events) and rng.random() < 0.3:
                # With no id, nothing but the commit protocol keeps it from counting twice.
                self._produce(rng, topic, {k: v for k, v in event.items() if k != "id"})
                continue
            else:
                self._produce(rng, topic, event)
            earlier.append(event)
        if posted:
            await self._rig.call(SERVICE[topic], "POST", topic, posted)
        self.account.sent += len(events) + len(repeats)

    def _produce(self, rng, topic, event):
        key = event.get("user") if rng.random() < 0.5 else None
        self._deliver(topic, json.dumps(event).encode(), key)

    def _deliver(self, topic, value, key=None):
        def note(error, _):
            if error:
                self._undelivered.append(error)

        self._producer.produce(f"warmstart.{topic}", value, key, on_delivery=note)
        self._producer.poll(0)

    async def _spoil(self, rng, topic, event):
        """HTTP would refuse a bad event, so it goes straight into the log."""
        value = json.dumps(event | {"id": f"e{next(self._ids)}"}).encode()
        value = value[:-1] if rng.random() < 0.5 else value
        self.account.bad.add(value)
        self.account.sent += 1
        if self._producer is not None:
            return self._deliver(topic, value)

        async def appended():
            with suppress(UnavailableError):
                await self._rig.backend.log.append(topic, [(0, b"", value)])
                return True

        return await eventually(appended, PATIENCE)


def _script(rng, user, decision):
    """A user starts, rates some items, changes their mind, pauses, and may ask to be forgotten."""
    items = rng.sample(list(HISTORY.items), rng.randint(2, len(HISTORY.items)))
    items += rng.choices(items, k=2)
    events = [{"item": item, "rating": rng.choice([None, 0, 1, 2, 3, 4, 5])} for item in items]
    for _ in range(rng.randrange(4)):
        events.insert(rng.randrange(len(events)), {"type": "close"})
    events.insert(0, {"type": "start", "decision": decision["id"], "reward_on": "finish"})
    times = rng.sample(range(LONG_AGO, LONG_AGO + 1000), len(events))
    if rng.random() < 0.03:
        events.append({"type": "forget"})
        times.append(LONG_AGO + 1000)
    return deque(e | {"user": user, "time": at} for e, at in zip(events, times, strict=True))
