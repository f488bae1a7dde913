"""Of several trainers, the one that holds the lease works. A killed one's lease runs out."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from warmstart.errors import ConflictError, UnavailableError
from warmstart.state import keys
from warmstart.state.store import Script, Store
from warmstart.tasks import cancel

LEASE = Script("lease")
TERM_SECONDS = 10


@asynccontextmanager
async def lease(store: Store, *, wait: bool) -> AsyncIterator[None]:
    holder = secrets.token_hex(16)

    async def hold(seconds: float) -> bool:
        return bool(await store.run(LEASE, [keys.TRAINER_LEASE], holder, int(seconds * 1000)))

    async def renew() -> None:
        while True:
            await asyncio.sleep(TERM_SECONDS / 5)
            with suppress(UnavailableError):
                await hold(TERM_SECONDS)

    while not await hold(TERM_SECONDS):
        if not wait:
            raise ConflictError("another trainer is at work")
        await asyncio.sleep(0.2)
    renewing = asyncio.create_task(renew())
    try:
        yield
    finally:
        await cancel(renewing)
        with suppress(UnavailableError):
            await hold(0.001)
