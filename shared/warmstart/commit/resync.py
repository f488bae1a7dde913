"""Carrying on from a log that no longer holds the stored positions."""

from typing import NamedTuple

from warmstart.commit.changes import Changes
from warmstart.commit.cursor import Cursor, FencedError
from warmstart.events import CONSUMED, Topic
from warmstart.log.interface import Log
from warmstart.state.checks import check_partitions
from warmstart.state.control import ControlShelf
from warmstart.state.store import Store

BETWEEN_LOGS = "no log, since a resync was cut short"


class Move(NamedTuple):
    topic: Topic
    partition: int
    was: int
    now: int
    skipped: int | None
    """Offsets that left the log unread. None if the position was in a log that is gone."""


async def resync(store: Store, log: Log) -> list[Move]:
    """Move each position that the log does not hold to the log's start."""
    shelf = ControlShelf(store)
    control = await shelf.refresh()
    check_partitions(control.partitions, log.partitions)
    # In another log, even a position that happens to be in range would pass over events.
    if foreign := control.log != log.name:
        # Workers still on the old log stop at this, or they would apply it again from the start.
        await shelf.update(lambda control, _: control.but(log=BETWEEN_LOGS))
    moves = [
        move
        for topic in CONSUMED
        for partition in range(log.partitions[topic])
        if (move := await _move(Cursor(store, log, topic, partition), foreign))
    ]
    await shelf.update(lambda control, _: control.but(log=log.name))
    return moves


async def _move(cursor: Cursor, foreign: bool) -> Move | None:
    while True:
        await cursor.load()
        was, bounds = cursor.position, await cursor.bounds()
        if was is None or (bounds.holds(was) and not foreign):
            return None
        try:
            await cursor.commit(Changes(cursor.topic, cursor.partition), bounds.first)
        except FencedError:
            continue
        skipped = None if foreign or was > bounds.end else bounds.first - was
        return Move(cursor.topic, cursor.partition, was, bounds.first, skipped)
