"""Running stacks for tests: in this process, or as the processes that users start."""

import asyncio
import inspect
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx
import pytest

from warmstart.events import Topic
from warmstart.log.interface import message
from warmstart.scale import Scale
from warmstart.state.control import Choice
from warmstart_console.feeding.history import import_ratings
from warmstart_console.reading import Reading, Rejected
from warmstart_console.stack.child import free_port
from warmstart_console.stack.server import listen, serving
from warmstart_trainer.publishing import versions
from warmstart_trainer.publishing.run import train_now

ADMIN_KEY, PRODUCER_KEY = "admin-key-for-tests", "producer-key-for-tests"
BASICS = {"admin_key": ADMIN_KEY, "producer_key": PRODUCER_KEY, "train_every": 0}
ADMIN, PRODUCER = ({"Authorization": f"Bearer {key}"} for key in (ADMIN_KEY, PRODUCER_KEY))
STARS = Scale(0, 5)

embedded_only = pytest.mark.parametrize("transport", ["embedded"], indirect=True)
kafka_only = pytest.mark.parametrize("transport", ["kafka"], indirect=True)


async def eventually(look, seconds=60):
    """What `look` returns, once that is true."""
    deadline = time.monotonic() + seconds
    while True:
        seen = look()
        if seen := (await seen if inspect.isawaitable(seen) else seen):
            return seen
        assert time.monotonic() < deadline, "it never came true"
        await asyncio.sleep(0.05)


class Stack:
    def __init__(self, backend, url, http):
        self.backend, self.url, self.http = backend, url, http

    async def call(self, method, route, body=None, **params):
        reply = await self.http.request(method, f"/v1/{route}", json=body, params=params)
        assert reply.status_code == 200, reply.text
        return reply.json()

    async def post(self, route, body):
        return await self.call("POST", route, body)

    async def produce(self, topic, *events, key="any"):
        """Straight into the log, as JSON or as the bytes given, and wait for their effect."""
        route, encoded, _ = message(key, None)
        values = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in events]
        await self.backend.log.append(Topic(topic), [(route, encoded, each) for each in values])
        await self.backend.progress.drain()

    async def events(self, topic):
        await self.backend.progress.drain()
        batches = self.backend.log.scan(Topic(topic))
        return [json.loads(record.value) async for records in batches for record in records]

    async def experiment(self, name):
        await self.backend.progress.drain()
        return await self.call("GET", f"experiments/{name}")

    async def load(self, ratings, scale=STARS):
        reading = Reading(Path("generated"), ratings, scale, Rejected(), "generated", {}, 0, 0)
        await import_ratings(self.backend, reading, lambda *_: None)

    async def train(self, method=None, stages=(4, 3, 3)):
        choice = Choice(method=method, stages=stages)
        version = await train_now(self.backend, lambda _: choice, bool(method), lambda *_: None)
        assert await versions.served(self.backend)
        return version


@asynccontextmanager
async def in_process(settings, **options):
    with listen("127.0.0.1", 0) as listener:
        async with (
            serving(settings, listener, **options) as running,
            httpx.AsyncClient(base_url=running.url, headers=ADMIN, timeout=60) as http,
        ):
            yield Stack(running.backend, running.url, http)


class Shell:
    """`env` holds the variables of every command that it runs."""

    def __init__(self, folder):
        self.folder, self.env, self._started = folder, {}, []
        self.configure(data_dir=folder / "data", **BASICS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.send_signal(signal.SIGCONT)
            process.terminate()
        for process in self._started:
            with suppress(subprocess.TimeoutExpired):
                process.wait(45)
            process.kill()

    def configure(self, **settings):
        self.env |= {f"WARMSTART_{name.upper()}": str(value) for name, value in settings.items()}

    def run(self, *arguments, check=True):
        done = subprocess.run(**self._command(arguments), capture_output=True, text=True)
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    def lines(self, *arguments):
        return [json.loads(line) for line in self.run(*arguments).stdout.splitlines()]

    def start(self, *arguments):
        """The process, with its output in the file `process.output`."""
        output = self.folder / f"process-{len(self._started)}.log"
        with output.open("wb") as file:
            process = subprocess.Popen(**self._command(arguments), stdout=file, stderr=file)
        process.output = output
        self._started.append(process)
        return process

    def serve(self, *arguments, wait=True):
        """`up` or `serve` on a free port, as `process.url`. `process.http` has the admin key."""
        port = free_port()
        process = self.start(*arguments, "--port", port)
        process.url = f"http://127.0.0.1:{port}"
        process.http = httpx.Client(base_url=process.url, headers=ADMIN, timeout=60)
        if wait:
            self.ready(process)
        return process

    def ready(self, process):
        while process.poll() is None:
            with suppress(httpx.TransportError):
                if process.http.get("/readyz", timeout=1).status_code == 200:
                    return
            time.sleep(0.1)
        raise AssertionError(process.output.read_text())

    def _command(self, arguments):
        return {
            "args": [sys.executable, "-m", "warmstart_console", *map(str, arguments)],
            "env": os.environ | self.env | {"COLUMNS": "160"},
            "cwd": self.folder,
        }
