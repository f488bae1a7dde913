"""What one batch does: writes to state, and events to send."""

import base64
from collections import defaultdict

from warmstart import limits
from warmstart.events import DeadLetter, Topic
from warmstart.log.interface import Message, Record, message
from warmstart.state.writes import Writes


class Changes(Writes):
    def __init__(self, topic: Topic, partition: int) -> None:
        super().__init__()
        self.topic = topic
        self.partition = partition
        self.outgoing: dict[Topic, list[Message]] = defaultdict(list)

    def emit(self, topic: Topic, key: str, event: object, route: int | None = None) -> None:
        self.outgoing[topic].append(message(key, event, route))

    def origin(self, record: Record) -> str:
        """An id that the record gets again when the log is processed again."""
        return f"{self.topic}:{self.partition}:{record.offset}"

    def reject(self, record: Record, reason: str) -> None:
        # Cut short, or a large record's letter could itself be too large for the log.
        kept = record.value and record.value[: limits.EVENT_BYTES]
        letter = DeadLetter(
            id=self.origin(record),
            topic=self.topic,
            partition=self.partition,
            offset=record.offset,
            time=record.timestamp / 1000,
            reason=reason,
            original=None if kept is None else kept.decode(errors="replace"),
            original_base64=None if kept is None else base64.b64encode(kept).decode(),
            truncated=kept != record.value,
        )
        self.emit(Topic.DEAD_LETTERS, letter["id"], letter)
