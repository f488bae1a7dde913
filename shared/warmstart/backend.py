"""One process's connections to Redis and the log, and its view of what they hold."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from warmstart.catalogue import Catalogue, Item, ItemChange, revise
from warmstart.commit.progress import Progress
from warmstart.errors import WarmstartError
from warmstart.events import Topic
from warmstart.log.interface import Log
from warmstart.log.streams import StreamsLog
from warmstart.scale import Scale
from warmstart.settings import Settings
from warmstart.state import checks
from warmstart.state.control import Control, ControlShelf
from warmstart.state.profiles import Profiles
from warmstart.state.shelf import Shelf
from warmstart.state.store import Store
from warmstart.state.writes import Writes
from warmstart.tasks import cancel


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[tuple[Store, Log]]:
    if not settings.redis:
        raise WarmstartError("set WARMSTART_REDIS, as in redis://localhost:6379")
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(Store.open(settings.redis))
        await checks.check_redis(store)
        if settings.kafka:
            from warmstart.log.kafka import KafkaLog

            yield store, await stack.enter_async_context(KafkaLog.open(settings))
        else:
            yield store, StreamsLog(store)


class Backend:
    def __init__(self, settings: Settings, store: Store, log: Log) -> None:
        self.settings = settings
        self.store = store
        self.log = log
        self.progress = Progress(store, log)
        self.control = ControlShelf(store)
        self.profiles = Profiles(store, log.partitions[Topic.RATINGS])
        self._items = Shelf(store, "items", Item)
        self._catalogue = Catalogue({})

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: Settings, *, bind: bool = True) -> AsyncIterator[Backend]:
        """Without `bind`, a new Redis is not tied to this log, as that is the services' to say."""
        async with connect(settings) as (store, log):

            def adopt(control: Control, _: Writes) -> Control:
                if bind or control.log:
                    return checks.bind_log(control, log.name, log.partitions)
                return control

            backend = cls(settings, store, log)
            await backend.control.update(adopt)
            following = asyncio.create_task(backend.progress.follow())
            try:
                yield backend
            finally:
                await cancel(following)

    async def adopt_scale(self) -> None:
        """Store `WARMSTART_SCALE`. That cannot be undone, so only what takes in ratings does it."""
        if self.settings.scale:
            scale = Scale.parse(self.settings.scale)
            await self.control.update(lambda control, _: checks.set_scale(control, scale))

    async def catalogue(self) -> Catalogue:
        """As it stands now. The same object is returned until it changes."""
        items = await self._items.refresh()
        if items is not self._catalogue.items:
            self._catalogue = Catalogue(items)
        return self._catalogue

    async def change_items(self, changes: Sequence[ItemChange]) -> None:
        added = time.time() if (await self.control.refresh()).live else None
        await self._items.update(lambda items, _: revise(items, changes, added))
