"""Reading refused events, and sending them again once their cause is mended."""

import base64
from collections.abc import AsyncIterator, Sequence

import msgspec
from pydantic import TypeAdapter, ValidationError

from warmstart.events import DeadLetter, Topic
from warmstart.log.interface import Log, Positions

_LETTER = TypeAdapter(DeadLetter)


async def read(log: Log, start: Positions | None = None) -> AsyncIterator[DeadLetter]:
    """Each letter once, although the outbox may have sent it twice."""
    met = set()
    async for records in log.scan(Topic.DEAD_LETTERS, start):
        for record in records:
            try:
                letter = _LETTER.validate_json(record.value or b"")
            except ValidationError:
                continue  # Somebody else wrote to the topic.
            if letter["id"] not in met:
                met.add(letter["id"])
                yield letter


async def latest(log: Log, count: int) -> list[DeadLetter]:
    bounds = await log.bounds(Topic.DEAD_LETTERS)
    start = {partition: end - count for partition, (_, end) in enumerate(bounds)}
    letters = [letter async for letter in read(log, start)]
    return sorted(letters, key=lambda letter: (letter["time"], letter["offset"]))[::-1][:count]


async def resend(log: Log, letters: Sequence[DeadLetter]) -> int:
    """Return how many were whole JSON objects, and so could be sent."""
    sent = 0
    for letter in letters:
        try:
            event = msgspec.json.decode(
                base64.b64decode(letter["original_base64"] or ""), type=dict
            )
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            continue
        # With its first time and a fixed id, an event that is sent twice still counts once.
        value = msgspec.json.encode({"id": letter["id"], "time": letter["time"], **event})
        await log.append(Topic(letter["topic"]), [(letter["partition"], b"", value)])
        sent += 1
    return sent
