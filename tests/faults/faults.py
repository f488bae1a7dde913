"""The faults. Each waits until it has struck, and leaves the stack to recover by itself."""

import asyncio
import signal
from contextlib import contextmanager, suppress

from tests.faults.cluster import ask
from tests.faults.crew import PATIENCE
from tests.faults.rig import REDIS_TIMEOUT
from tests.faults.trapped import BEFORE_COMMIT, BEFORE_SENDING
from tests.stacks import eventually
from warmstart.errors import UnavailableError
from warmstart.events import Topic

GROUP_TIMEOUT = 10
LOST_BYTES = 2_000_000


async def kill_worker(rig, crew, rng):
    await asyncio.sleep(rng.random())
    await crew.kill(rng.choice(crew.workers))
    await crew.join()


async def kill_worker_with_full_outbox(rig, crew, rng):
    await crew.trap(worker := rng.choice(crew.workers), BEFORE_SENDING)
    await crew.kill(worker)
    await crew.join()


async def freeze_worker_before_commit(rig, crew, rng):
    """It wakes with a stale batch in hand, after another worker has taken its partition further."""
    topic, partition, end = await crew.trap(worker := rng.choice(crew.workers), BEFORE_COMMIT)
    stand_in = not rig.kafka and await crew.join(
        data_dir=rig.shell.folder / "stand-in", redis=rig.backend.settings.redis
    )

    async def overtaken():
        with suppress(UnavailableError):
            return (await rig.backend.progress.positions(Topic(topic)))[partition] > end + 20

    await eventually(overtaken, PATIENCE)
    worker.send_signal(signal.SIGCONT)
    if stand_in:
        await crew.leave(stand_in)


async def replace_worker(rig, crew, rng):
    """One joins the group, and then one leaves it."""
    await crew.join()
    await asyncio.sleep(rng.random())
    await crew.leave(rng.choice(crew.workers))


async def restart_broker(rig, crew, rng):
    await _restart(rig.kafka)


async def freeze_broker(rig, crew, rng):
    with _frozen(rig.kafka.process):
        await asyncio.sleep(GROUP_TIMEOUT + 2)


async def lose_redis_tail(rig, crew, rng):
    """As after a power cut with `appendfsync everysec`, or a failover to a replica that lags."""
    node = rng.choice(rig.nodes)

    def truncate():
        newest = max(node.folder.rglob("*.incr.aof"), key=lambda f: int(f.name.split(".")[2]))
        size = newest.stat().st_size
        with newest.open("r+b") as file:
            file.truncate(rng.randint(max(rig.durable.get(newest, 0), size - LOST_BYTES), size))

    async with rig.storage:
        await _restart(node, truncate)


async def freeze_redis_in_commit(rig, crew, rng):
    """The commit is sent, the worker gives up on the reply, and then Redis runs it after all."""
    await crew.trap(worker := rng.choice(crew.workers), BEFORE_COMMIT)
    async with rig.storage:
        with _frozen(*[node.process for node in rig.nodes] or [rig.embedded_redis()]):
            worker.send_signal(signal.SIGCONT)
            await asyncio.sleep(REDIS_TIMEOUT + 1)


async def fill_redis(rig, crew, rng):
    """Out of memory at a stroke, until it has refused some writes."""
    urls = [node.url for node in rig.nodes] or [rig.backend.settings.redis]

    def refusals():
        return sum(
            ask(u, "INFO", "errorstats").get("errorstat_OOM", {"count": 0})["count"] for u in urls
        )

    async with rig.storage:
        before, room = refusals(), ask(urls[0], "INFO")["maxmemory"]
        for url in urls:
            ask(url, "CONFIG SET", "maxmemory", 1)
        await eventually(lambda: refusals() > before + 3, PATIENCE)
        for url in urls:
            ask(url, "CONFIG SET", "maxmemory", room)


async def kill_embedded_redis(rig, crew, rng):
    (child := rig.embedded_redis()).kill()

    async def revived():
        with suppress(UnavailableError):
            return not child.is_running() and await rig.backend.store.call("PING")

    await eventually(revived, PATIENCE)


async def kill_up_and_its_redis(rig, crew, rng):
    child = rig.embedded_redis()
    await crew.kill(*crew.workers)
    child.kill()
    await crew.join()


async def _restart(child, meanwhile=lambda: None):
    child.process.kill()
    child.process.wait()
    meanwhile()
    await child.start_in_thread()


@contextmanager
def _frozen(*processes):
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        for process in processes:
            process.send_signal(signal.SIGCONT)


OF_WORKERS = [
    kill_worker,
    kill_worker_with_full_outbox,
    freeze_worker_before_commit,
    freeze_redis_in_commit,
]


def lanes(rig):
    """Pairs of a crew and its faults. The faults of different lanes overlap."""
    bandit, questionnaire = rig.crews.values()
    if not rig.kafka:
        return [(bandit, [*OF_WORKERS, fill_redis, kill_embedded_redis, kill_up_and_its_redis])]
    of_crews = [*OF_WORKERS, replace_worker]
    of_storage = [restart_broker, freeze_broker, *2 * [fill_redis], *6 * [lose_redis_tail]]
    return [(bandit, of_crews), (questionnaire, of_crews), (None, of_storage)]
