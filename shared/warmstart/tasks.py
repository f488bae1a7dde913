"""Making sure that tasks have ended."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import Any


async def cancel(*tasks: "asyncio.Task[Any]") -> None:
    """Return once they have ended. The Redis client can swallow one cancellation, so it repeats."""
    while running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running, timeout=0.1)


async def finish_all(steps: Iterable[Awaitable[None]]) -> None:
    """Run every step to its end, so that none is still writing when a failure is handled."""
    for result in await asyncio.gather(*steps, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
