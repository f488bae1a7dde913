"""The Redis and the Kafka of a data folder: the user's own, or children started for it."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager

from warmstart.errors import WarmstartError
from warmstart.settings import Settings
from warmstart_console.stack import folder
from warmstart_console.stack.child import Child
from warmstart_console.stack.local_kafka import LocalKafka
from warmstart_console.stack.local_redis import LocalRedis


@asynccontextmanager
async def started(settings: Settings) -> AsyncIterator[tuple[Settings, list[Child]]]:
    """The children that are needed, and settings that name them. The folder must be occupied."""
    children = list[Child]()
    if not settings.redis:
        children.append(redis := LocalRedis(settings.data_dir / "redis"))
        settings = settings.model_copy(update={"redis": redis.url})
    if settings.kafka == folder.LOCAL:
        children.append(kafka := LocalKafka(settings.data_dir / "kafka"))
        settings = settings.model_copy(update={"kafka": kafka.address})
    with ExitStack() as stack:
        for child in children:
            stack.callback(child.stop)
            await child.start_in_thread()
        yield settings, children


@asynccontextmanager
async def reached(settings: Settings) -> AsyncIterator[Settings]:
    """For upkeep, which must work whether or not the stack is up."""
    async with AsyncExitStack() as stack:
        if not settings.redis or settings.kafka == folder.LOCAL:
            try:
                stack.enter_context(folder.occupied(settings.data_dir))
            except WarmstartError:
                settings, _ = folder.find_stack()
            else:
                settings, _ = await stack.enter_async_context(started(settings))
        yield settings
