"""Reading refused events, and sending them again once their cause is mended."""

import base64
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

import msgspec
from pydantic import TypeAdapter, ValidationError

from warmstart.events import DeadLetter, Topic
from warmstart.log.interface import Log, Message, Positions, message
from warmstart.state import keys
from warmstart.state.store import Store
from warmstart.state.writes import chunks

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


def as_events(letters: Sequence[DeadLetter]) -> dict[Topic, list[Message]]:
    """Those that are whole JSON objects, ready to be logged again."""
    messages: dict[Topic, list[Message]] = defaultdict(list)
    for letter in letters:
        with suppress(ValueError, RecursionError, msgspec.DecodeError):
            original = base64.b64decode(letter["original_base64"] or "")
            event = msgspec.json.decode(original, type=dict)
            # With its first time and a fixed id, an event that is sent twice still counts once.
            stamped = {"id": letter["id"], "time": letter["time"], **event}
            again = message(letter["id"], stamped, route=letter["partition"])
            messages[Topic(letter["topic"])].append(again)
    return messages


async def not_yet_resent(store: Store, letters: Sequence[DeadLetter]) -> list[DeadLetter]:
    """Letters outlive the memory of event ids, so those alone cannot stop a second resending."""
    resent = await store.call("SMEMBERS", keys.RESENT)
    return [letter for letter in letters if _name(letter) not in resent]


async def mark_resent(store: Store, letters: Sequence[DeadLetter]) -> None:
    for chunk in chunks(letters):
        await store.call("SADD", keys.RESENT, *map(_name, chunk))


def _name(letter: DeadLetter) -> bytes:
    return f"{letter['id']}:{letter['time']}".encode()
