"""How a command runs its async work, alone or against the stack that is up."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from typing import TypeVar

import click
import uvloop

from warmstart.backend import Backend
from warmstart.settings import Settings
from warmstart.state.store import Store
from warmstart_console.stack.folder import find_stack
from warmstart_console.stack.logs import configure_logs
from warmstart_console.stack.storage import reached

T = TypeVar("T")


def run(work: Awaitable[T]) -> T:
    async def interruptible() -> T:
        # Being told to stop unwinds the work as Ctrl-C does, so that no child is left behind.
        # Passing it on as SIGINT would not do: a script's background jobs ignore that.
        task = asyncio.ensure_future(work)
        for number in signal.SIGTERM, signal.SIGHUP:
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        try:
            return await task
        except asyncio.CancelledError:
            raise click.Abort from None

    configure_logs()
    return uvloop.run(interruptible())


def with_stack(work: Callable[[Backend], Awaitable[T]]) -> T:
    settings, _ = find_stack()

    async def connected() -> T:
        async with Backend.open(settings, bind=False) as backend:
            return await work(backend)

    return run(connected())


def with_redis(work: Callable[[Store], Awaitable[T]]) -> T:
    """On the stack's Redis alone, which is started for the purpose if the stack is not up."""
    own = Settings.load().model_copy(update={"kafka": None})

    async def connected() -> T:
        async with reached(own) as settings, Store.open(settings.redis or "") as store:
            return await work(store)

    return run(connected())
