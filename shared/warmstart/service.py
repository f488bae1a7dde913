"""A service: the workers, timers and endpoints that one Faust app runs."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import faust
import mode
from faust.app import BootStrategy

from warmstart.commit.worker import Worker
from warmstart.errors import UnavailableError
from warmstart.web.endpoint import Endpoint

logger = logging.getLogger(__name__)

DRAIN_SECONDS = 5
"""A batch that takes longer is dropped, as by a crash, and the next worker does it again."""


@dataclass(frozen=True)
class Timer:
    """A job that runs at once, and again `pause` seconds after each run has ended."""

    job: Callable[[], Awaitable[None]]
    pause: float


@dataclass(frozen=True)
class Service:
    name: str
    workers: Sequence[Worker[Any]] = ()
    timers: Sequence[Timer] = ()
    endpoints: Sequence[Endpoint] = ()


class _OwnTransport(BootStrategy):
    """The workers read the log themselves, so Faust declares no topics and needs no broker."""

    enable_kafka = False


class _App(faust.App):
    BootStrategy = _OwnTransport


def faust_app(service: Service, folder: Path, failed: Callable[[BaseException], None]) -> faust.App:
    """`failed` hears of any failure, which Faust would take for a reason to halt in silence."""
    app = _App(f"warmstart-{service.name}", web_enabled=False, datadir=folder / service.name)

    def report(task: "asyncio.Future[None]") -> None:
        if not task.cancelled() and (error := task.exception()):
            failed(error)

    @app.service
    class Work(mode.Service):
        async def on_start(self) -> None:
            self.batches = [asyncio.create_task(worker.run()) for worker in service.workers]
            self.timers = [asyncio.create_task(_repeat(timer)) for timer in service.timers]
            for task in self.batches + self.timers:
                task.add_done_callback(report)

        async def on_stop(self) -> None:
            for worker in service.workers:
                worker.stop()
            if self.batches:
                await asyncio.wait(self.batches, timeout=DRAIN_SECONDS)
            for task in self.batches + self.timers:
                task.cancel()
            await asyncio.gather(*self.batches, *self.timers, return_exceptions=True)

    return app


async def _repeat(timer: Timer) -> None:
    while True:
        try:
            await timer.job()
        except UnavailableError as error:
            logger.warning("%s", error)
        await asyncio.sleep(timer.pause)
