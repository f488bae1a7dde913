"""Sending events no faster than the services apply them."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import numpy as np

from warmstart.backend import Backend
from warmstart.errors import InvalidInputError
from warmstart.events import Topic
from warmstart.log.interface import Message
from warmstart.scale import Scale
from warmstart_console import dead_letters
from warmstart_console.reading import Reading
from warmstart_console.terminal import printable, remarks

PATIENCE = 60
ENOUGH_TO_JUDGE = 20


class Feeder:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.sent = 0
        self.topics = set[Topic]()

    async def send(self, topic: Topic, messages: Sequence[Message]) -> None:
        """Log these while the previous ones are being applied, and then wait for those."""
        if messages:
            previous = dict(self.backend.log.appended[topic])
            await self.backend.log.append(topic, messages)
            await self.backend.progress.reach(topic, previous, PATIENCE)
            self.sent += len(messages)
            self.topics.add(topic)

    async def wait(self, topic: Topic) -> None:
        await self.backend.progress.reach(topic, self.backend.log.appended[topic], PATIENCE)


@asynccontextmanager
async def feeding(backend: Backend) -> AsyncIterator[Feeder]:
    """On leaving, all that was sent has taken effect, and whatever was refused is reported."""
    letters_before = await backend.progress.ends(Topic.DEAD_LETTERS)
    yield (feeder := Feeder(backend))
    for topic in feeder.topics:
        await backend.progress.drain(topic, patience=PATIENCE)
    letters = dead_letters.read(backend.log, letters_before)
    for reason, count in Counter([each["reason"] async for each in letters]).most_common(5):
        remarks.print(f"{count:,} events went to the dead letters meanwhile: {printable(reason)}")


def check_scale(reading: Reading, stored: Scale | None) -> None:
    """Refuse a file whose ratings would mean something else beside the stored ones."""
    given = reading.ratings.rating[~np.isnan(reading.ratings.rating)]
    if not stored or not len(given):
        return
    low, high = float(given.min()), float(given.max())
    if low not in stored or high not in stored:
        raise InvalidInputError(
            f"{reading.path} has ratings from {low:g} to {high:g}, but the stored scale is "
            f"{stored}; convert the file, or widen the scale with WARMSTART_SCALE"
        )
    own = reading.scale
    if own and own.high < stored.liked and (own.high == high or len(given) >= ENOUGH_TO_JUDGE):
        raise InvalidInputError(
            f"{reading.path} seems to be on the scale {own}, but the stored scale is {stored}; "
            f"convert the file, or pass --scale {stored} if it is on that scale"
        )
