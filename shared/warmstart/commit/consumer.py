"""What a service supplies so that a worker can apply a topic to its state."""

from typing import Any, Protocol, TypeAlias, TypeVar

from pydantic import TypeAdapter

from warmstart.commit.changes import Changes
from warmstart.events import Topic
from warmstart.log.interface import Record

Effect = TypeVar("Effect")

Admitted: TypeAlias = tuple[int | None, str | None, Effect]
"""The event's route, its identity and its effect.

An event without a route is at home in any partition. One without an identity is never a repeat.
"""


class Consumer(Protocol[Effect]):
    @property
    def topic(self) -> Topic: ...

    @property
    def schema(self) -> TypeAdapter[Any]: ...

    @property
    def horizon(self) -> float:
        """For how many seconds a repeated identity must be recognised."""

    async def refresh(self) -> None:
        """Catch up with what operators have changed. Called before each use."""

    def admit(self, event: Any, record: Record) -> Admitted[Effect]:
        """Check a parsed event. `InvalidInputError` sends it to the dead letters."""

    async def apply(self, effects: list[Effect], changes: Changes) -> None:
        """Read the partition's state and say how it changes. Nothing is written here."""

    async def tend(self, changes: Changes) -> None:
        """Say what the passing of time changes. Called about twice a second."""
