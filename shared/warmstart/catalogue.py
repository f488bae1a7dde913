"""The items on offer. An item need not be listed to be rated, asked or recommended."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NotRequired

from pydantic import Field, StrictBool, with_config
from typing_extensions import TypedDict

from warmstart import limits
from warmstart.events import Titled
from warmstart.fields import CLOSED, Id


@with_config(CLOSED)
class ItemChange(TypedDict):
    """A field that is left out keeps its value."""

    id: Id
    title: NotRequired[Annotated[str, Field(max_length=limits.TITLE_LENGTH)] | None]
    available: NotRequired[StrictBool]


@dataclass(frozen=True, slots=True)
class Item:
    title: str | None = None
    available: bool = True
    added: float | None = None
    """When it was first listed, if a model was live by then. Such an item is new."""


@dataclass(frozen=True)
class Catalogue:
    items: Mapping[str, Item]

    @cached_property
    def unavailable(self) -> frozenset[str]:
        return frozenset(name for name, item in self.items.items() if not item.available)

    def title(self, name: str) -> str:
        item = self.items.get(name)
        return (item and item.title) or name

    def titled(self, names: Iterable[str]) -> list[Titled]:
        return [{"id": name, "title": self.title(name)} for name in names]


def revise(
    items: Mapping[str, Item], changes: Iterable[ItemChange], added: float | None
) -> dict[str, Item]:
    """The changed items, as they now stand."""
    revised: dict[str, Item] = {}
    for change in changes:
        old = revised.get(change["id"]) or items.get(change["id"]) or Item(added=added)
        title, available = change.get("title", old.title), change.get("available", old.available)
        revised[change["id"]] = Item(title, available, old.added)
    return revised
