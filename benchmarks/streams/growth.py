"""What more experiments, items and users cost, on the embedded transport.

Each benchmark ends at its largest size, having passed a tenth of it on the way. An event should
cost the same at both, except that recommending scores every item of the catalogue.
"""

import random
import time
from collections import Counter

from benchmarks.audience import FILMS, Audience
from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import Figure
from benchmarks.streams.draining import Backlog
from benchmarks.streams.ratings import answers, publish, questionnaire
from benchmarks.streams.rewards import DESIGN, bandit, rewards
from warmstart.catalogue import ItemChange
from warmstart.events import History, Topic
from warmstart.log.interface import message
from warmstart_bandit.experiments.directory import Directory
from warmstart_console.generate import generate_titles

EXPERIMENTS, ITEMS, USERS = 1_000, 100_000, 1_000_000
ROUNDS = range(3)
RATINGS_A_USER = 5


async def by_experiments(bench: Bench) -> list[Figure]:
    figures, names = [], []
    async with bandit(bench, None) as service:
        directory = Directory(service.backend.store)
        await service.drain(rewards(1_000))
        for count in bench.size(EXPERIMENTS // 10), bench.size(EXPERIMENTS):
            began, before, size = time.perf_counter(), len(names), f"{count:,} experiments"
            while len(names) < count:
                names.append(f"test-{len(names):03}")
                await directory.put(names[-1], DESIGN)
            each = 1000 * (time.perf_counter() - began) / (count - before)
            costs = [
                await service.drain(rewards(bench.size(100_000), tuple(names))) for _ in ROUNDS
            ]
            figures.append(Figure("Creating an experiment", "ms", [each], size, work=1))
            figures.append(service.cost("Rewards spread over all experiments", costs, size))
    return figures


async def by_catalogue(bench: Bench) -> list[Figure]:
    figures = []
    for count in bench.size(ITEMS // 10), bench.size(ITEMS):
        began, size = time.process_time(), f"{count:,} items"
        audience = Audience("posterior", bench.size(20_000), count)
        fitting = time.process_time() - began
        figures.append(
            Figure("Generating ratings and fitting posterior", "CPU s", [fitting], size, count)
        )
        items = [ItemChange(id=i, title=title) for i, title in generate_titles(count, 1).items()]
        async with questionnaire(bench, None) as service:
            began = time.perf_counter()
            await service.backend.change_items(items)
            storing = time.perf_counter() - began
            figures.append(Figure("Storing the catalogue", "s", [storing], size, count))
            await publish(service.backend, audience.model)
            await service.drain(answers(audience, 10))
            costs = [await service.drain(answers(audience, bench.size(100))) for _ in ROUNDS]
            figures.append(
                service.cost("Posterior questionnaires, by catalogue", costs, size, count)
            )
    return figures


async def by_users(bench: Bench) -> list[Figure]:
    audience, step, figures = Audience("posterior"), bench.size(USERS // 10), []
    async with questionnaire(bench, None) as service:
        await publish(service.backend, audience.model)
        await service.drain(answers(audience, 10))
        for stored in range(step, 10 * step + 1, step):
            cost = await service.drain(_histories(range(stored - step, stored)))
            if stored in (step, 10 * step):
                size = f"{stored:,} users"
                [redis] = await service.backend.store.nodes()
                costs = [await service.drain(answers(audience, bench.size(300))) for _ in ROUNDS]
                figures += [
                    service.cost(f"Storing a user with {RATINGS_A_USER} ratings", [cost], size),
                    service.cost("Posterior questionnaires, by users stored", costs, size),
                    Figure("Redis, with the log", "MB", [redis["used_memory"] / 1e6], size, stored),
                ]
    return figures


def _histories(numbers: range) -> Backlog:
    draw, now = random.Random(numbers.start), time.time()
    rows = [(str(film), draw.randint(0, 5), now, False) for film in range(1, FILMS + 1)]
    messages = [
        message(user, History(type="history", user=user, ratings=draw.sample(rows, RATINGS_A_USER)))
        for user in map("user-{}".format, numbers)
    ]
    return Backlog(Topic.RATINGS, messages, Counter(changes=RATINGS_A_USER * len(numbers)))
