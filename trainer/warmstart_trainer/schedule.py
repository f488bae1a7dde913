"""Training at intervals, whenever ratings have changed."""

import asyncio
import logging
import sys
import time
from asyncio.subprocess import PIPE, STDOUT
from os import environ

from warmstart.backend import Backend
from warmstart_trainer.publishing.versions import prune

logger = logging.getLogger(__name__)


async def has_news(backend: Backend) -> bool:
    """Whether any rating has changed since the newest version was trained."""
    versions = (await backend.control.refresh()).versions
    trained_on = versions[-1].changes if versions else 0
    return (await backend.profiles.counters())["changes"] != trained_on


class Schedule:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._began = time.time()
        self._tried = 0.0

    async def tick(self) -> None:
        backend, every = self._backend, self._backend.settings.train_every
        await prune(backend)
        versions = backend.control.current.versions
        last = max(self._tried, versions[-1].created if versions else self._began)
        if every and time.time() >= last + every and await has_news(backend):
            await self._train()
            self._tried = time.time()

    async def _train(self) -> None:
        run = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "warmstart_trainer.publishing.run"),
            env={**environ, **self._backend.settings.environment()},
            stdout=PIPE,
            stderr=STDOUT,
        )
        try:
            said = (await run.communicate())[0].decode(errors="replace").strip()
        finally:
            if run.returncode is None:
                run.kill()
                await run.wait()
        if run.returncode:
            logger.warning("training: %s", said or f"the run ended with code {run.returncode}")
        elif said:
            logger.info("training: %s", said)
