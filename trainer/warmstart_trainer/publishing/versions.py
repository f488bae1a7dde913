"""Choosing among the published versions, and pruning those that nobody uses."""

import asyncio
import time

from warmstart.backend import Backend
from warmstart.events import Topic
from warmstart.state import keys
from warmstart.state.control import Control
from warmstart.state.writes import Writes

KEPT = 3
"""So many of the newest versions are kept, and so many of the newest that were promoted."""


async def use(backend: Backend, name: str) -> Control:
    """Make a version live, with the choices that it was trained under, and hold it there."""

    def hold(control: Control, _: Writes) -> Control:
        version = control.version(name)
        return control.but(live=version.name, choice=version.choice, held=True)

    return await backend.control.update(hold)


async def release(backend: Backend) -> Control:
    return await backend.control.update(lambda control, _: control.but(held=False))


async def served(backend: Backend, patience: float = 15) -> bool:
    """Wait until new users get the live version. False if no service has taken it up in time."""
    deadline, partitions = time.monotonic() + patience, backend.log.partitions[Topic.RATINGS]
    before = None
    while time.monotonic() < deadline:
        live = (await backend.control.refresh()).live
        if (await backend.profiles.counters())[f"live:{live}"] == partitions:
            return True
        if (positions := await backend.progress.positions(Topic.RATINGS)) != before:
            before, deadline = positions, time.monotonic() + patience  # It works off a backlog.
        await asyncio.sleep(0.05)
    return False


async def prune(backend: Backend) -> None:
    counters = await backend.profiles.counters()

    def without_unused(control: Control, writes: Writes) -> Control:
        promoted = [version for version in control.versions if not version.refusal]
        wanted = {control.live, *(v.name for v in [*control.versions[-KEPT:], *promoted[-KEPT:]])}
        kept = []
        for version in control.versions:
            name = version.name
            if name in wanted or counters[f"open:{name}"] or counters[f"live:{name}"]:
                kept.append(version)
            else:
                writes.add("UNLINK", keys.model(name), keys.holdout(name))
        return control.but(versions=tuple(kept))

    await backend.control.update(without_unused)
