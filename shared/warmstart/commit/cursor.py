"""A worker's hold on one partition: its position, its seen ids and its outbox."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec

from warmstart.commit.changes import Changes
from warmstart.events import Topic
from warmstart.log.interface import Bounds, Log, Message
from warmstart.state import keys
from warmstart.state.store import Script, Store
from warmstart.state.writes import chunks, pack_for_lua

COMMIT = Script("commit")
SENT = Script("sent")
SEEN = Script("seen")
ROTATE = Script("rotate")


class FencedError(Exception):
    """Redis is not where this worker left it: another worker committed, or Redis rolled back."""


@dataclass
class Cursor:
    store: Store
    log: Log
    topic: Topic
    partition: int
    position: int | None = None
    """None until the first commit."""
    turn: bytes = b""
    """Drawn afresh for each commit, so that commits which keep the position are fenced too."""

    async def load(self) -> None:
        """Take up the stored position, and send what the last commit left unsent."""
        self.position, self.turn, outbox = await self._stored()
        if outbox:
            await self._send(msgspec.msgpack.decode(outbox, type=dict[Topic, list[Message]]))

    async def verify(self) -> None:
        if (await self._stored())[:2] != (self.position, self.turn):
            raise FencedError

    async def bounds(self) -> Bounds:
        return (await self.log.bounds(self.topic))[self.partition]

    async def seen(self, digests: Sequence[bytes]) -> list[bytes]:
        if not digests:
            return []
        sets = keys.seen(self.topic, self.partition)
        return list(await self.store.run(SEEN, sets, pack_for_lua(list(chunks(digests)))))

    async def expire_seen(self, horizon: float) -> None:
        """An id is kept for at least one horizon, and for about two at most."""
        await self.store.run(ROTATE, [self._key, *keys.seen(self.topic, self.partition)], horizon)

    async def commit(self, changes: Changes, position: int, digests: Sequence[bytes] = ()) -> None:
        changes.add_many("SADD", keys.seen(self.topic, self.partition)[0], digests)
        turn = secrets.token_bytes(8)
        committed = await self.store.run(
            COMMIT,
            [self._key, *changes.keys],
            "" if self.position is None else self.position,
            self.turn,
            position,
            turn,
            changes.packed(),
            msgspec.msgpack.encode(changes.outgoing) if changes.outgoing else b"",
            keys.PROGRESS,
            f"{self.topic} {self.partition} {position}",
        )
        if not committed:
            raise FencedError
        self.position, self.turn = position, turn
        # The outbox holds one commit's events, so they leave before the next commit.
        if changes.outgoing:
            await self._send(changes.outgoing)

    async def _send(self, outgoing: Mapping[Topic, Sequence[Message]]) -> None:
        for topic, messages in outgoing.items():
            await self.log.append(topic, messages)
        await self.store.run(SENT, [self._key], self.turn)

    async def _stored(self) -> tuple[int | None, bytes, bytes | None]:
        position, turn, outbox = await self.store.call(
            "HMGET", self._key, "position", "turn", "outbox"
        )
        return position and int(position), turn or b"", outbox

    @property
    def _key(self) -> str:
        return keys.cursor(self.topic, self.partition)
