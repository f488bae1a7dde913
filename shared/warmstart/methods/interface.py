"""What every questionnaire method offers. Items are indices into the model's list of ids."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np

from warmstart.arrays import Arrays, Flags, Floats, Ints


@dataclass(frozen=True)
class Answers:
    """All that a batch of users have said. User u owns the rows `starts[u]:starts[u + 1]`."""

    starts: Ints
    item: Ints
    rating: Floats
    """NaN is "not seen"."""
    asked: Flags
    """False for a rating that the user volunteered or that was imported."""

    @classmethod
    def of(cls, users: Iterable[Sequence[tuple[int, float, bool]]]) -> Answers:
        """From each user's (item, rating, asked) rows."""
        each = list(users)
        table = np.array([row for rows in each for row in rows], dtype=float).reshape(-1, 3)
        starts = np.cumsum([0, *map(len, each)])
        return cls(starts, table[:, 0].astype(np.intp), table[:, 1], table[:, 2] > 0)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def where(self, kept: Flags) -> Answers:
        """Those rows. Every user keeps their place."""
        starts = np.concatenate([[0], kept.cumsum()])[self.starts]
        return Answers(starts, self.item[kept], self.rating[kept], self.asked[kept])

    @cached_property
    def user(self) -> Ints:
        """The user of each row."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))


class Forecast(NamedTuple):
    score: Floats
    """[users, items]: the order in which to recommend, highest first."""
    rating: Floats
    """[users, items]: the predicted rating, within the scale."""


class Method(Protocol):
    """A fitted method. It keeps no state about users, and treats each user of a batch alone."""

    @property
    def stages(self) -> tuple[int, ...]:
        """How many questions each stage asks."""

    def ask(self, answers: Answers, stage: int, barred: Flags) -> list[Ints]:
        """Each user's list for `stage`, counted from 0, best question first.

        `barred` is [users, items], and includes all that is answered. A list is shorter than its
        stage only when no other item is left.
        """

    def forecast(self, answers: Answers) -> Forecast:
        """What each user would make of every item, after any number of answers."""

    def influence(self, answers: Answers, items: Ints) -> Floats:
        """[answer rows, k]: how far each answer raised each of its user's `items` [users, k]."""

    def to_arrays(self) -> Arrays:
        """The whole fitted state, as arrays that need no pickling."""

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self: ...
