"""A whole stack in one process, with whichever of Redis and Kafka it must start itself."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from urllib.parse import quote

from warmstart.service import Timer
from warmstart.settings import Settings
from warmstart_console.stack import folder
from warmstart_console.stack.server import Running, listen, serving
from warmstart_console.stack.storage import started
from warmstart_console.terminal import results

logger = logging.getLogger(__name__)


@asynccontextmanager
async def up(settings: Settings, port: int) -> AsyncIterator[Running]:
    async with AsyncExitStack() as stack:
        stack.enter_context(folder.occupied(settings.data_dir))
        listener = stack.enter_context(listen(settings.host, port))
        settings, children = await stack.enter_async_context(started(folder.with_keys(settings)))

        async def revive() -> None:
            for child in children:
                if not child.running:
                    logger.warning("%s has died, and is started again", child.name)
                    await child.start_in_thread()

        running = await stack.enter_async_context(
            serving(settings, listener, timers=[Timer(revive, 0.5)])
        )
        stack.enter_context(folder.announced(settings, running.url))
        yield running


def print_welcome(running: Running) -> None:
    settings = running.backend.settings
    lines = {
        "Dashboard": f"{running.url}/#key={quote(settings.admin_key or '', safe='')}",
        "API": f"{running.url}/v1",
        "Log": f"Kafka at {settings.kafka}" if settings.kafka else "embedded, in Redis",
        "Data": settings.data_dir,
    }
    if (keys := settings.data_dir / "keys.json").exists():
        lines["Keys"] = keys
    results.print("Warmstart is up. Ctrl-C stops it.", style="bold")
    for name, value in lines.items():
        results.print(f"  {name:<10} {value}", soft_wrap=True)
