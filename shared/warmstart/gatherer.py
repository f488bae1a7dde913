"""Letting callers that overlap share one slow step, such as a write to disk."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Gatherer(Generic[Item, Result]):
    """One step runs at a time, on all the items that came during the last one, in their order."""

    def __init__(self, step: Callable[[list[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._step = step
        self._items: list[Item] = []
        self._callers: list[tuple[int, asyncio.Future[Sequence[Result]]]] = []
        self._running: asyncio.Task[None] | None = None

    def submit(self, items: Sequence[Item]) -> "asyncio.Future[Sequence[Result]]":
        """The results for these items. A failure of the step reaches all who shared it."""
        self._running = self._running or asyncio.create_task(self._run())
        future = self._running.get_loop().create_future()
        self._items += items
        self._callers.append((len(self._items), future))
        return future

    async def _run(self) -> None:
        while callers := self._callers:
            items, self._items, self._callers = self._items, [], []
            try:
                results = await self._step(items)
            except Exception as error:
                for _, future in callers:
                    if not future.cancelled():
                        future.set_exception(error)
                continue
            start = 0
            for end, future in callers:
                if not future.cancelled():
                    future.set_result(results[start:end])
                start = end
        self._running = None
