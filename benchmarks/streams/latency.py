"""The time from a user's last answer to their recommendation event, with ADL, on both transports.

Probe users have given every answer but the last. Those last answers are sent 10 ms apart, whether
or not earlier ones have had their effect. Each is timed from when it is handed to the log until a
reader of the recommendations has its event. Under load, other users' events flow at a steady rate.
"""

import asyncio
import json
import time
from collections.abc import Sequence

import numpy as np

from benchmarks.audience import STAGES, Audience
from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure
from benchmarks.streams.ratings import answers, publish, questionnaire
from benchmarks.streams.stack import PATIENCE
from warmstart.backend import Backend
from warmstart.events import Topic
from warmstart.log.interface import Message, message
from warmstart_console.stack.local_kafka import LocalKafka

PROBES = 400
TICK_SECONDS = 0.01
LOADS = {"idle": 0, "500 events a second": 500, "5,000 events a second": 5_000}


async def by_load(bench: Bench) -> list[Figure]:
    audience, probes, figures = Audience("adl"), bench.size(PROBES), []
    with LocalKafka(bench.folder()) as kafka:
        for transport, broker in ("Kafka", kafka), ("embedded", None):
            async with questionnaire(bench, broker) as service:
                await publish(service.backend, audience.model)
                await service.drain(answers(audience, 10))
                for size, rate in LOADS.items():
                    waits = await _waits(service.backend, audience, probes, rate)
                    figures += [
                        Figure(f"Answer to recommendation, {transport}: {name}", "ms", [ms], size)
                        for name, ms in _percentiles(waits).items()
                    ]
    return figures


def _percentiles(waits: Sequence[float]) -> dict[str, float]:
    median, p99 = (1000 * np.percentile(waits, [50, 99])).tolist()
    return {"median": median, "99th percentile": p99}


async def _waits(backend: Backend, audience: Audience, probes: int, rate: int) -> list[float]:
    each_tick = round(rate * TICK_SECONDS)
    crowd = answers(audience, 1 + probes * each_tick // sum(STAGES)).messages
    interviews = [[message(e["user"], e) for e in own] for own in audience.interviews(probes)[0]]
    start = await backend.progress.ends(Topic.RECOMMENDATIONS)
    await backend.log.append(Topic.RATINGS, [each for own in interviews for each in own[:-1]])
    await backend.log.append(Topic.RATINGS, answers(audience, 1).messages)
    await backend.progress.drain(Topic.RATINGS)

    sent: dict[str, float] = {}
    waits: list[float] = []
    connected = asyncio.Event()  # Known by the recommendations of the one whole interview above.

    async def listen() -> None:
        async for records in backend.log.scan(Topic.RECOMMENDATIONS, start, follow=True):
            connected.set()
            now, users = time.perf_counter(), (json.loads(r.value)["user"] for r in records)
            waits.extend(now - sent[user] for user in users if user in sent)
            if len(waits) == probes:
                return

    async def send(last: Message, others: Sequence[Message]) -> None:
        sent[last[1].decode()] = time.perf_counter()
        await backend.log.append(Topic.RATINGS, [*others, last])

    async with asyncio.timeout(PATIENCE), asyncio.TaskGroup() as tasks:
        tasks.create_task(listen())
        await connected.wait()
        began = time.perf_counter()
        for tick, own in enumerate(interviews):
            await asyncio.sleep(began + tick * TICK_SECONDS - time.perf_counter())
            tasks.create_task(send(own[-1], crowd[tick * each_tick : (tick + 1) * each_tick]))
    return waits
