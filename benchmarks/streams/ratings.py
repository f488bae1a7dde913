"""Generated newcomers go through three ADL stages of ten questions, and get recommendations.

A backlog interleaves its users as live traffic would, with about 200 in mid-questionnaire. Both
sides first take the same one. Faust then gets shorter backlogs than ours, to save time.
"""

import random
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from benchmarks.audience import Audience
from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import BenchmarkError, Pair
from benchmarks.streams.draining import Backlog, Ours, baseline, in_turn
from benchmarks.streams.stack import PATIENCE, running
from warmstart.backend import Backend
from warmstart.events import Topic
from warmstart.log.interface import message
from warmstart.methods.model import Model, pack
from warmstart.state import keys
from warmstart.state.control import Control, Version
from warmstart.state.writes import Writes
from warmstart_console.stack.local_kafka import LocalKafka
from warmstart_trainer.publishing import versions

USUAL = 1_500
AT_ONCE = 200

_random = random.Random(0)


def answers(audience: Audience, users: int) -> Backlog:
    interviews, expected = audience.interviews(users)
    timed = []
    for arrival, events in enumerate(interviews):
        moments = sorted(arrival + AT_ONCE * _random.random() for _ in events)
        timed += zip(moments, (message(event["user"], event) for event in events), strict=True)
    return Backlog(Topic.RATINGS, [each for _, each in sorted(timed)], expected)


async def counts(backend: Backend) -> Counter[str]:
    counters = await backend.profiles.counters()
    return Counter(
        {name: n for name, n in counters.items() if name.startswith(("funnel:", "changes"))}
    )


async def publish(backend: Backend, model: Model) -> None:
    """Make it live without `warmstart train`, which would fit every other method too."""

    def with_model(control: Control, writes: Writes) -> Control:
        writes.add("SET", keys.model(model.version), pack(model.to_arrays()))
        sizes = {"changes": 0, "ratings": 0, "users": 0, "items": len(model.items)}
        version = Version(
            name=model.version, created=time.time(), method=model.default, scores={}, **sizes
        )
        return control.but(versions=(version,), live=model.version, scale=model.scale)

    await backend.control.update(with_model)
    if not await versions.served(backend, PATIENCE):
        raise BenchmarkError("the questionnaire service did not take up its model")


@asynccontextmanager
async def questionnaire(bench: Bench, kafka: LocalKafka | None) -> AsyncIterator[Ours]:
    async with running(bench, "serve", "questionnaire", kafka=kafka) as stack:
        yield Ours(stack, counts)


async def beside_faust(bench: Bench) -> list[Pair]:
    audience, file = Audience("adl"), bench.folder() / "model.npz"
    file.write_bytes(pack(audience.model.to_arrays()))
    command = [sys.executable, "-m", "benchmarks.baselines.faust_ratings", file]
    with LocalKafka(bench.folder()) as kafka:
        async with (
            baseline(bench, kafka, "A Faust agent", command) as faust,
            questionnaire(bench, kafka) as ours,
        ):
            await publish(ours.backend, audience.model)
            long, short = (partial(answers, audience, bench.size(n)) for n in (USUAL, USUAL // 10))
            first = short()
            for side in ours, faust:
                await side.drain(first)
            costs = await in_turn(bench.rounds, (ours, long), (faust, short))
            return [Pair("ratings", 10, ours.rate(costs[0]), faust.rate(costs[1]))]
