"""The stack under test, with a trained model and two experiments."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

import httpx
import psutil

from tests.faults.cluster import redis_cluster
from tests.faults.crew import PATIENCE, Crew, TrappedShell, is_frozen
from tests.stacks import ADMIN, eventually
from warmstart.backend import Backend
from warmstart.settings import Settings
from warmstart_console.generate import generate_ratings
from warmstart_console.stack.local_kafka import LocalKafka
from warmstart_console.stack.local_redis import LocalRedis

SERVICES = ("bandit", "questionnaire")
HISTORY = generate_ratings(users=400, items=40, seed=0)
ARMS = ("a", "b", "c", "d")
POLICIES = ("thompson", "ucb", "random")
WINDOWS = {"home": 2, "onboarding": 86_400}
"""Each experiment's reward window. The short one has its comparison settled amid the faults."""
REDIS_TIMEOUT = 3


@dataclass
class Rig:
    shell: TrappedShell
    http: httpx.AsyncClient
    crews: dict[str, Crew]
    backend: Backend
    kafka: LocalKafka | None
    nodes: list[LocalRedis]
    """Empty on the embedded stack, whose Redis is its own child."""

    def __post_init__(self):
        self.storage = asyncio.Lock()
        """Held by a fault of Redis, so that another does not undo it."""
        self.durable = {}
        """The size of each append-only file after the last write that waited for the disk."""

    async def call(self, service, method, route, body=None):
        """As a producer would: again and again, to any worker, until one answers."""
        turn = 0

        async def attempt():
            nonlocal turn
            if awake := [each for each in self.crews[service].workers if not is_frozen(each)]:
                url = f"{awake[(turn := turn + 1) % len(awake)].url}/v1/{route}"
                with suppress(httpx.TransportError):
                    reply = await self.http.request(method, url, json=body)
                    assert reply.status_code in (200, 429, 503), reply.text
                    return reply.is_success and reply
            return None

        return (await eventually(attempt, PATIENCE)).json()

    def embedded_redis(self):
        folder = self.backend.settings.data_dir / "redis"
        return psutil.Process(int((folder / "process").read_text().split()[0]))

    async def design(self, experiment, window):
        policies = {kind: {"kind": kind} for kind in POLICIES}
        design = {"arms": ARMS, "policies": policies, "reward_window": window}
        await self.call("bandit", "PUT", f"experiments/{experiment}", design)

    async def prepare(self):
        rows = zip(HISTORY.user, HISTORY.item, HISTORY.rating, strict=True)
        lines = (f"past-{user},{HISTORY.items[item]},{rating}\n" for user, item, rating in rows)
        (file := self.shell.folder / "history.csv").write_text(
            "user,item,rating\n" + "".join(lines)
        )
        await asyncio.to_thread(self.shell.run, "import", file)
        await asyncio.to_thread(self.shell.run, "train", "--method=posterior", "--stages=3,3,3")
        for name, window in WINDOWS.items():
            await self.design(name, window)
        for node in self.nodes:
            self.durable |= {file: file.stat().st_size for file in node.folder.rglob("*.aof")}


@asynccontextmanager
async def rigged(folder, layout, *, fenced=True, workers=2, **settings):
    """`layout` is `embedded`, or Kafka with a `single` Redis or a `cluster`."""
    async with AsyncExitStack() as stack:
        kafka, nodes = None, []
        if layout == "cluster":
            nodes = stack.enter_context(redis_cluster(folder))
        elif layout == "single":
            nodes = [stack.enter_context(LocalRedis(folder / "redis"))]
        if nodes:
            kafka = stack.enter_context(LocalKafka(folder / "kafka"))
        else:  # Making one ends any that a killed `up` has left behind.
            stack.callback(LocalRedis, folder / "data" / "redis")
        shell = stack.enter_context(TrappedShell(folder))
        shell.configure(scale="0:5", **settings)
        shell.env["UNFENCED"] = "" if fenced else "yes"
        http = await stack.enter_async_context(httpx.AsyncClient(headers=ADMIN, timeout=5))

        if kafka:
            url = nodes[0].url
            shell.configure(kafka=kafka.address, redis=url)
            impatient = f"{url}?socket_timeout={REDIS_TIMEOUT}"
            crews = {name: Crew(shell, http, "serve", name, redis=impatient) for name in SERVICES}
            await asyncio.gather(*(crew.join() for crew in workers * list(crews.values())))
        else:
            url = LocalRedis(folder / "data" / "redis").url
            crews = dict.fromkeys(SERVICES, Crew(shell, http, "up"))
            await crews["bandit"].join()
        own = Settings.load(data_dir=folder / "data", redis=url, kafka=kafka and kafka.address)
        backend = await stack.enter_async_context(Backend.open(own))
        rig = Rig(shell, http, crews, backend, kafka, nodes)
        await rig.prepare()
        yield rig
