"""Single decisions over HTTP, each on disk before its reply, beside an empty route.

Ours is the embedded `warmstart up`, which counts the decisions in the same process meanwhile.
Each of 64 connections sends its next request when a reply is complete. The client is a bare
protocol that sends ready-made bytes, and its own CPU time is reported to show that it is no limit.
"""

import asyncio
import json
import re
import sys
import time
from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import psutil

from benchmarks.baselines.reward_job import EXPERIMENT
from benchmarks.harness.bench import Bench
from benchmarks.harness.figures import BenchmarkError, Figure, Pair
from benchmarks.harness.processes import cpu_seconds, peak_megabytes, started
from benchmarks.streams.rewards import DESIGN, arm_totals
from benchmarks.streams.stack import PATIENCE, answering, running
from warmstart.events import Topic
from warmstart_bandit.experiments.directory import Directory
from warmstart_console.stack.child import LOOPBACK, free_port

CONNECTIONS = 64
USERS = 100_000
ROUND_MILLISECONDS = 2_000
SUCCESS = re.compile(rb"HTTP/1.1 200 .*?content-length: (\d+).*?\r\n\r\n", re.DOTALL)


class Caller(asyncio.Protocol):
    def __init__(self, requests: Iterator[bytes], until: float) -> None:
        self.replies = 0
        self.closed = asyncio.get_running_loop().create_future()
        self.unread = b""
        self._requests = requests
        self._until = until

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        transport.write(next(self._requests))

    def data_received(self, data: bytes) -> None:
        self.unread += data
        if not (head := SUCCESS.match(self.unread)):
            if b"\r\n\r\n" in self.unread:
                self._transport.close()
        elif len(self.unread) == head.end() + int(head[1]):
            self.replies, self.unread = self.replies + 1, b""
            if time.perf_counter() < self._until:
                self._transport.write(next(self._requests))
            else:
                self._transport.close()

    def connection_lost(self, error: Exception | None) -> None:
        self.closed.set_result(None)


class Load(NamedTuple):
    replies: int
    seconds: float
    server_cpu: float
    client_cpu: float


async def load(
    port: int, requests: Iterator[bytes], seconds: float, *server: psutil.Process
) -> Load:
    loop, began = asyncio.get_running_loop(), time.perf_counter()
    server_before, client_before = cpu_seconds(*server), time.process_time()
    callers = [Caller(requests, began + seconds) for _ in range(CONNECTIONS)]
    for caller in callers:
        await loop.create_connection(lambda caller=caller: caller, LOOPBACK, port)
    await asyncio.wait_for(asyncio.gather(*(caller.closed for caller in callers)), PATIENCE)
    if refusal := max(caller.unread for caller in callers):
        raise BenchmarkError(f"a request was refused: {refusal.decode()}")
    return Load(
        sum(caller.replies for caller in callers),
        time.perf_counter() - began,
        cpu_seconds(*server) - server_before,
        time.process_time() - client_before,
    )


def _request(key: str, user: int) -> bytes:
    body = json.dumps({"experiment": EXPERIMENT, "user": f"user-{user}"})
    return (
        f"POST /v1/decisions HTTP/1.1\r\nHost: {LOOPBACK}\r\nAuthorization: Bearer {key}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    ).encode()


async def beside_empty_route(bench: Bench) -> list[Pair | Figure]:
    port, seconds = free_port(), bench.size(ROUND_MILLISECONDS) / 1000
    command = [sys.executable, "-m", "benchmarks.baselines.empty_route", port]
    with started(command, {}, bench.folder()) as empty:
        await answering(empty, port)
        async with running(bench, "up") as stack:
            backend, server = stack.backend, (stack.program, stack.redis)
            await Directory(backend.store).put(EXPERIMENT, DESIGN)
            requests = cycle([_request(backend.settings.producer_key, u) for u in range(USERS)])
            ours, theirs = [], []
            for _ in ["warm-up", *bench.rounds]:
                ours.append(await load(stack.port, requests, seconds, *server))
                await backend.progress.drain(Topic.DECISIONS)
                theirs.append(await load(port, requests, seconds, empty))
            if (await arm_totals(backend)).total() != sum(each.replies for each in ours):
                raise BenchmarkError("the pulls that were counted differ from the decisions made")
            our_rate, *our_costs = _figures("A decision", ours[1:], peak_megabytes(*server))
        their_rate, *their_costs = _figures("An empty route", theirs[1:], peak_megabytes(empty))
    return [Pair("http", 0.5, our_rate, their_rate), *our_costs, *their_costs]


def _figures(what: str, loads: list[Load], peak: float) -> list[Figure]:
    rates = [each.replies / each.seconds for each in loads]
    server = [1e6 * each.server_cpu / each.replies for each in loads]
    client = [1e6 * each.client_cpu / each.replies for each in loads]
    return [
        Figure(what, "requests a second", rates, peak_megabytes=peak),
        Figure(f"{what}: the server's side", "CPU µs a request", server, peak_megabytes=peak),
        Figure(f"{what}: the client", "CPU µs a request", client),
    ]
