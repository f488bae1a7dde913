"""What the stack made of the traffic, held against a plain count and against a fault-free run."""

import json
import time
from collections import Counter, defaultdict
from contextlib import asynccontextmanager
from itertools import product

from tests.faults.crew import PATIENCE
from tests.faults.rig import ARMS, POLICIES, WINDOWS
from tests.stacks import BASICS, eventually, in_process
from warmstart.errors import UnavailableError
from warmstart.events import CONSUMED, Topic
from warmstart.log.interface import route_of
from warmstart.settings import Settings
from warmstart.state import keys
from warmstart.state.writes import chunks
from warmstart_console.stack.local_redis import LocalRedis

OUTPUT = (Topic.QUESTIONS, Topic.RECOMMENDATIONS)


class Audit:
    def __init__(self, rig, account):
        self._rig, self._account = rig, account
        self.checked = Counter()
        self.wrong = {}
        """For each kind of thing that differs, how many do, and one of them."""

    async def run(self):
        await eventually(self._is_at_rest, PATIENCE)
        backend, users = self._rig.backend, list(self._account.ratings)
        log = {topic: await _read(backend.log, topic) for topic in Topic}
        own = self._at_home(log[Topic.RATINGS])
        async with self._fault_free(own) as calm:
            calm_log = {t: await _read(calm.log, t) for t in (*OUTPUT, Topic.REWARDS)}
            calm_profiles, calm_counters = await _state(calm, users)
        profiles, counters = await _state(backend, users)

        stored = {u: {i: e[:2] for i, e in p.ratings.items()} for u, p in profiles.items()}
        self._compare("users' ratings", stored, self._account.ratings)
        self._compare("users' stages", profiles, calm_profiles)
        self._compare("funnel counters", counters, calm_counters)
        for topic in OUTPUT:
            self._compare(topic.value, _distinct(log[topic]), _distinct(calm_log[topic]))
        self._check_dead_letters(log)
        outputs = self._rig.shell.folder.glob("process-*.log")
        tracebacks = {file.name: file.read_text().count("Traceback") for file in outputs}
        self._compare("logs without a traceback", tracebacks, dict.fromkeys(tracebacks, 0))
        await self._check_counts(_events(log[Topic.DECISIONS]), _events(calm_log[Topic.REWARDS]))

    async def _is_at_rest(self):
        backend = self._rig.backend
        try:
            await backend.progress.drain(*2 * CONSUMED)
            return not [
                key async for key in backend.store.scan("*:periods") if await self._due(key)
            ]
        except UnavailableError:
            return False

    async def _due(self, periods):
        """Whether a period of the short experiment still waits to be settled."""
        return await self._rig.backend.store.call("ZCOUNT", periods, 0, time.time() + 60)

    def _at_home(self, records):
        """The good events that lie in their user's partition, where they were to take effect."""
        count, own, turns = self._rig.backend.log.partitions[Topic.RATINGS], [], {}
        for partition, value in records:
            if value not in self._account.bad:
                user = (event := json.loads(value)).get("user")
                if not user or route_of(user.encode()) % count == partition:
                    own.append(value)
                    turns[user, event.get("time")] = True
        sent = dict.fromkeys(self._account.turns, True)
        self._compare("events of users", {turn: turns.get(turn) for turn in sent}, sent)
        return own

    @asynccontextmanager
    async def _fault_free(self, values):
        """A new embedded stack with the same model, after the same events in the same order."""
        tested, folder = self._rig.backend, self._rig.shell.folder / "fault-free"
        trained = await tested.control.refresh()
        model = await tested.store.call("GET", keys.model(trained.live))

        def adopt(control, writes):
            writes.add("SET", keys.model(trained.live), model)
            return control.but(versions=trained.versions, live=trained.live, scale=trained.scale)

        with LocalRedis(folder) as redis:
            settings = Settings.load(data_dir=folder, redis=redis.url, **BASICS)
            async with in_process(settings, work=["questionnaire"]) as calm:
                await calm.backend.control.update(adopt)
                for chunk in chunks(values):
                    await calm.backend.log.append(Topic.RATINGS, [(0, b"", v) for v in chunk])
                await calm.backend.progress.drain(Topic.RATINGS, patience=PATIENCE)
                yield calm.backend

    def _check_dead_letters(self, log):
        letters = {letter["id"]: letter for letter in _events(log[Topic.DEAD_LETTERS])}
        logged = Counter(value for topic in CONSUMED for _, value in log[topic])
        self._compare(
            "dead letters",
            Counter(letter["original"].encode() for letter in letters.values()),
            {value: logged[value] or "lost" for value in self._account.bad},
        )

    async def _check_counts(self, decisions, finishes):
        """A decision whose reply was lost is a pull too, so decisions are counted from the log."""
        account = self._account
        made = {d["id"]: (d["experiment"], d["policy"], d["arm"]) for d in decisions}
        self._compare(
            "decisions", {id: made.get(id) for id in account.decisions}, account.decisions
        )
        pulls = account.pulls + Counter(made.values())
        reward = account.reward + Counter(account.decisions[each["decision"]] for each in finishes)
        reports = {
            name: (await self._rig.call("bandit", "GET", f"experiments/{name}"))["policies"]
            for name in WINDOWS
        }
        cells = list(product(WINDOWS, POLICIES, ARMS))
        self._compare(
            "arms' totals",
            {
                (name, policy, arm): reports[name][policy]["arms"][arm]
                for name, policy, arm in cells
            },
            {cell: {"pulls": pulls[cell], "reward": reward[cell]} for cell in cells},
        )
        for decision in decisions:
            if decision["experiment"] == "home":
                account.compared[decision["policy"]].add(decision["user"])
        self._compare(
            "policies' users",
            {policy: reports["home"][policy]["users"] for policy in POLICIES},
            {policy: len(account.compared[policy]) for policy in POLICIES},
        )

    def _compare(self, what, found, expected):
        assert expected, f"the traffic gave no {what} to check"
        self.checked[what] = len(expected)
        if wrong := [key for key in {*found, *expected} if found.get(key) != expected.get(key)]:
            key = wrong[0]
            self.wrong[what] = len(wrong), f"{key}: {found.get(key)}, not {expected.get(key)}"


async def _read(log, topic):
    """Pairs of a partition and a value, in the order of each partition."""
    bounds, records = await log.bounds(topic), []
    for partition in range(len(bounds)):
        others = {p: end for p, (_, end) in enumerate(bounds) if p != partition}
        async for batch in log.scan(topic, others):
            records += ((partition, record.value) for record in batch)
    return records


def _events(records):
    return [json.loads(value) for _, value in records]


def _distinct(records):
    """Each id with all that was sent under it, which must be one thing however often it went."""
    sent = defaultdict(set)
    for event in _events(records):
        items = tuple(item["id"] for item in event["items"])
        sent[event["id"]].add((event["user"], event["model"], event.get("stage"), items))
    return sent


async def _state(backend, users):
    profiles = await backend.profiles.get(users)
    for profile in profiles.values():
        if profile.interview:
            profile.interview.active = 0  # A time of arrival, which is each run's own.
    counters = await backend.profiles.counters()
    return profiles, {name: n for name, n in counters.items() if n and not name.startswith("live:")}
