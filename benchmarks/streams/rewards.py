"""Generated reward events, each validated, de-duplicated by its id, and counted for its arm.

An event is about 140 bytes, and is keyed by its id. One in a hundred is sent twice. Every side
first takes the same backlog, which fills its de-duplication state. The per-event Faust agent then
gets shorter backlogs than ours, to save time; its state stays the smaller for that.
"""

import random
import sys
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from benchmarks.baselines.reward_job import ARMS, EXPERIMENT, POLICY
from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure, Pair
from benchmarks.harness.processes import peers_python
from benchmarks.streams.draining import Backlog, Ours, baseline, in_turn
from benchmarks.streams.stack import running
from warmstart.backend import Backend
from warmstart.events import Topic
from warmstart.log.interface import message
from warmstart_bandit.experiments.directory import Directory
from warmstart_bandit.experiments.experiment import Design
from warmstart_bandit.report import read_report
from warmstart_console.stack.local_kafka import LocalKafka

USUAL = 100_000
REPEATED = 0.01
DESIGN = Design(arms=ARMS, policies={POLICY: {"kind": "thompson"}})
FAUST = (sys.executable, "-m", "benchmarks.baselines.faust_rewards")

_random = random.Random(0)


def rewards(count: int, experiments: tuple[str, ...] = (EXPERIMENT,)) -> Backlog:
    messages, counts, now = [], Counter[str](), time.time()
    while len(messages) < count:
        arm = _random.randrange(len(ARMS))
        event = {
            "id": str(uuid.UUID(int=_random.getrandbits(128))),
            "experiment": _random.choice(experiments),
            "policy": POLICY,
            "arm": ARMS[arm],
            "reward": int(_random.random() < 0.02 * (1 + arm)),
            "time": round(now + len(messages) / 1000, 3),
        }
        messages += [message(event["id"], event)] * (1 + (_random.random() < REPEATED))
        cell = f"{event['experiment']}:{POLICY}:{event['arm']}"
        counts[f"pulls:{cell}"] += 1
        counts[f"reward:{cell}"] += event["reward"]
    return Backlog(Topic.REWARDS, messages, counts)


async def arm_totals(backend: Backend) -> Counter[str]:
    directory, totals = Directory(backend.store), Counter[str]()
    await directory.refresh()
    for name, experiment in directory.by_name.items():
        report = await read_report(backend, experiment)
        for arm, own in report["policies"][POLICY]["arms"].items():
            totals.update({f"{of}:{name}:{POLICY}:{arm}": own[of] for of in ("pulls", "reward")})
    return totals


@asynccontextmanager
async def bandit(bench: Bench, kafka: LocalKafka | None) -> AsyncIterator[Ours]:
    async with running(bench, "serve", "bandit", kafka=kafka) as stack:
        await Directory(stack.backend.store).put(EXPERIMENT, DESIGN)
        yield Ours(stack, arm_totals)


async def beside_faust(bench: Bench) -> list[Pair]:
    with LocalKafka(bench.folder()) as kafka:
        async with (
            baseline(bench, kafka, "A Faust agent", [*FAUST, "each"]) as faust,
            bandit(bench, kafka) as ours,
        ):
            long, short = (partial(rewards, bench.size(n)) for n in (USUAL, USUAL // 10))
            first = short()
            for side in ours, faust:
                await side.drain(first)
            await ours.drain(long())
            costs = await in_turn(bench.rounds, (ours, long), (faust, short))
            return [Pair("rewards", 40, ours.rate(costs[0]), faust.rate(costs[1]))]


async def by_backlog(bench: Bench) -> list[Figure]:
    """Both transports, and the baselines that work in batches, on the very same backlogs."""
    quix = [peers_python(), "-m", "benchmarks.baselines.quix_rewards"]
    bare = [sys.executable, "-m", "benchmarks.baselines.bare_read"]
    async with AsyncExitStack() as stack:
        kafka, enter = stack.enter_context(LocalKafka(bench.folder())), stack.enter_async_context
        take = await enter(baseline(bench, kafka, "Faust, take(1000)", [*FAUST, "batched"]))
        peer = await enter(baseline(bench, kafka, "Quix Streams", quix))
        reader = await enter(baseline(bench, kafka, "aiokafka, only reading", bare))
        ours, embedded = await enter(bandit(bench, kafka)), await enter(bandit(bench, None))
        sides = [ours, embedded, peer, reader, take]

        async def one_round(count: int) -> list[float]:
            backlog = rewards(count)
            read = backlog._replace(counts=Counter(read=len(backlog.messages)))
            return [await side.drain(read if side is reader else backlog) for side in sides]

        await one_round(bench.size(USUAL // 10))
        figures = []
        for count, rounds in (USUAL // 10, 3), (USUAL, 2), (10 * USUAL, 1):
            if count > USUAL:
                sides.remove(take)  # It would take a minute.
            size = f"{bench.size(count):,} events"
            rows = [await one_round(bench.size(count)) for _ in range(rounds)]
            costs = dict(zip(sides, zip(*rows, strict=True), strict=True))
            figures += [s.cost(f"Rewards: {s.name}", own, size) for s, own in costs.items()]
            for other in peer, reader:
                ratios = [b / a for a, b in zip(costs[ours], costs[other], strict=True)]
                figures.append(Figure(f"Rewards: our rate ÷ {other.name}", "×", ratios, size))
        return figures
