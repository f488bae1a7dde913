"""The processes of one service, kept as an orchestrator would keep them."""

import asyncio
import signal
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from tests.stacks import Shell, eventually

PATIENCE = 240
"""Seconds for anything that must happen by itself, even while other faults hold it up."""


class TrappedShell(Shell):
    def launch(self, command, settings):
        """A server with some settings of its own. It is not waited for."""
        usual = dict(self.env)
        self.configure(**settings)
        server, self.env = self.serve(*command, wait=False), usual
        return server

    def _command(self, arguments):
        command = super()._command(arguments)
        command["args"][2] = "tests.faults.trapped"
        command["cwd"] = Path(__file__).parents[2]
        return command


def is_frozen(process):
    return psutil.Process(process.pid).status() == psutil.STATUS_STOPPED


class Crew:
    def __init__(self, shell, http, *command, **settings):
        self._shell, self._http, self._command, self._settings = shell, http, command, settings
        self.workers = []

    async def join(self, **settings):
        """A process that starts while Kafka or Redis is away says so, and is started again."""
        async with asyncio.timeout(PATIENCE):
            while True:
                worker = self._shell.launch(self._command, self._settings | settings)
                if await self._comes_up(worker):
                    self.workers.append(worker)
                    return worker
                said = worker.output.read_text()
                assert said.startswith("warmstart: ") and said.count("\n") == 1, said

    async def leave(self, worker):
        await self._end(worker, signal.SIGTERM)
        assert worker.returncode == 0, worker.output.read_text()

    async def kill(self, worker):
        await self._end(worker, signal.SIGKILL)

    async def trap(self, worker, trap):
        """Wait until the worker has frozen there, and return its topic, partition and position."""
        worker.send_signal(trap)
        await eventually(lambda: is_frozen(worker), PATIENCE)
        topic, partition, position = (
            worker.output.read_text().rpartition("frozen at")[2].split()[:3]
        )
        return topic, int(partition), int(position)

    async def watch(self):
        """No fault may make a worker end by itself."""
        while True:
            for worker in self.workers:
                assert worker.poll() is None, worker.output.read_text()
            await asyncio.sleep(0.1)

    async def _end(self, worker, number):
        self.workers.remove(worker)
        worker.send_signal(number)
        await eventually(lambda: worker.poll() is not None, PATIENCE)

    async def _comes_up(self, worker):
        while worker.poll() is None:
            with suppress(httpx.TransportError):
                if (await self._http.get(f"{worker.url}/healthz")).is_success:
                    return True
            await asyncio.sleep(0.1)
        return False
