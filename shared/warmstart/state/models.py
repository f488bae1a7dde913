"""Published models, loaded from Redis once and kept while they are in use."""

import asyncio
import time

from warmstart.methods.model import Model, unpack
from warmstart.state import keys
from warmstart.state.store import Store

IDLE_SECONDS = 600


class Models:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._loaded: dict[str, tuple[Model, float]] = {}
        self._loading = asyncio.Lock()

    def __contains__(self, version: str) -> bool:
        return version in self._loaded

    async def get(self, version: str) -> Model | None:
        """None if the version has been pruned. Decoding happens off the event loop."""
        if version not in self._loaded:
            async with self._loading:
                if version not in self._loaded and not await self._load(version):
                    return None
        model, _ = self._loaded[version]
        self._loaded[version] = model, time.monotonic()
        return model

    async def _load(self, version: str) -> bool:
        packed = await self._store.call("GET", keys.model(version))
        if packed is None:
            return False
        model = await asyncio.to_thread(lambda: Model.from_arrays(version, unpack(packed)))
        now = time.monotonic()
        self._loaded = {n: kept for n, kept in self._loaded.items() if now - kept[1] < IDLE_SECONDS}
        self._loaded[version] = model, now
        return True
