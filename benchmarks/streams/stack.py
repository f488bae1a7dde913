"""A `warmstart` process on a Redis of its own, with a connection from outside to watch it by."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass

import psutil

from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import BenchmarkError
from benchmarks.harness.processes import WARMSTART, Program, started
from warmstart.backend import Backend
from warmstart.settings import Settings
from warmstart_console.stack.child import LOOPBACK, free_port
from warmstart_console.stack.local_kafka import LocalKafka
from warmstart_console.stack.local_redis import LocalRedis

PATIENCE = 120


@dataclass(frozen=True)
class Stack:
    program: Program
    redis: psutil.Process
    backend: Backend
    port: int
    start_seconds: float


@contextmanager
def state_for(bench: Bench, kafka: LocalKafka | None) -> Iterator[tuple[Settings, psutil.Process]]:
    """A new Redis and new topic names, the same for ours as for a baseline.

    Beside Kafka, Redis syncs once a second. Syncing each write, as it must when it is the log,
    would cost a baseline that writes for each event far more than it costs us.
    """
    with LocalRedis(bench.folder(), {"appendfsync": "everysec"} if kafka else {}) as redis:
        defaults = {name: field.default for name, field in Settings.model_fields.items()}
        own = {
            "data_dir": bench.folder(),
            "redis": redis.url,
            "kafka": kafka and kafka.address,
            "topic_prefix": f"{secrets.token_hex(4)}.",
            "admin_key": secrets.token_urlsafe(24),
            "producer_key": secrets.token_urlsafe(24),
            "train_every": 0,
        }
        yield Settings(**defaults | own), psutil.Process(redis.process.pid)


@asynccontextmanager
async def running(
    bench: Bench, *command: str, kafka: LocalKafka | None = None
) -> AsyncIterator[Stack]:
    async with AsyncExitStack() as stack:
        settings, redis = stack.enter_context(state_for(bench, kafka))
        backend = await stack.enter_async_context(Backend.open(settings))
        began, port = time.perf_counter(), free_port()
        whole = [*WARMSTART, *command, "--port", port]
        program = stack.enter_context(started(whole, settings.environment(), bench.folder()))
        await answering(program, port)
        yield Stack(program, redis, backend, port, time.perf_counter() - began)


async def answering(program: Program, port: int) -> None:
    """Wait for a reply over HTTP. A port accepts connections before its server has started."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        program.check()
        try:
            reader, writer = await asyncio.open_connection(LOOPBACK, port)
            writer.write(b"GET /readyz HTTP/1.1\r\nHost: bench\r\nConnection: close\r\n\r\n")
            await reader.read()
        except OSError:
            await asyncio.sleep(0.02)
        else:
            return writer.close()
    raise BenchmarkError(f"nothing answered on port {port}")
