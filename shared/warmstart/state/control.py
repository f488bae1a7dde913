"""The one document that says how this installation is set up, and which versions it has."""

import secrets
from collections.abc import Callable, Mapping

from pydantic import BaseModel, ConfigDict, Field

from warmstart.errors import NotFoundError
from warmstart.events import Topic
from warmstart.scale import Scale
from warmstart.state.shelf import Shelf
from warmstart.state.store import Store
from warmstart.state.writes import Writes

INSTALLATION = "installation"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Score(Frozen):
    """On held-out users. A figure is null where too few users allow none."""

    stages: tuple[int, ...]
    rmse: float | None = None
    ndcg: float | None = None
    answered: float | None = None


class Choice(Frozen):
    """What the operator has fixed. Training decides the rest."""

    method: str | None = None
    stages: tuple[int, ...] | None = None


class Version(Frozen):
    name: str
    created: float
    changes: int
    """How many changes to ratings had been stored when it was trained."""
    ratings: int
    users: int
    items: int
    method: str
    """The one that new users get unless they ask for another."""
    scores: dict[str, Score]
    choice: Choice = Choice()
    no_questions: Score | None = None
    left_out: dict[str, str] = {}
    """The methods that could not be fitted, and why."""
    refusal: str | None = None
    """Why it was not promoted when it was trained."""


class Control(Frozen):
    secret: str = Field(default_factory=lambda: secrets.token_hex(32), repr=False)
    """Signs decision ids."""
    log: str | None = None
    partitions: dict[Topic, int] = {}
    scale: Scale | None = None
    versions: tuple[Version, ...] = ()
    """Oldest first. The newest is never pruned, so no name is used twice."""
    live: str | None = None
    held: bool = False
    choice: Choice = Choice()

    def version(self, name: str) -> Version:
        for version in self.versions:
            if version.name in (name, f"v{name}"):
                return version
        known = ", ".join(version.name for version in self.versions) or "none yet"
        raise NotFoundError(f"there is no version {name!r}; the versions are: {known}")

    def but(self, **fields: object) -> "Control":
        return self.model_copy(update=fields)


class ControlShelf:
    def __init__(self, store: Store) -> None:
        self._shelf = Shelf(store, INSTALLATION, Control)
        self._blank = Control()

    @property
    def current(self) -> Control:
        """As of the last `refresh` or `update`."""
        return self._shelf.documents.get("control", self._blank)

    async def refresh(self) -> Control:
        await self._shelf.refresh()
        return self.current

    async def update(self, change: Callable[[Control, Writes], Control]) -> Control:
        def change_document(_: Mapping[str, Control], writes: Writes) -> dict[str, Control]:
            return {"control": change(self.current, writes)}

        await self._shelf.update(change_document)
        return self.current
