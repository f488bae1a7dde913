"""What every policy offers: a chooser for serving, and a choice for many simulated runs at once."""

from abc import ABC, abstractmethod

from numpy.random import Generator
from pydantic import BaseModel, ConfigDict, Field

from warmstart.arrays import Floats, Ints
from warmstart_bandit.policies.counts import Counts

MOST_PLANNED_AHEAD = 4096


class Chooser(ABC):
    """Decides from one snapshot of the counts.

    Decisions are planned ahead in rounds of growing size, so that a single one costs a slice of a
    list, and a chooser that is used only once plans only one.
    """

    def __init__(self) -> None:
        self._arms: list[int] = []
        self._probabilities: list[float] = []
        self._next = 0
        self._planned = 0

    def draw(self, n: int, rng: Generator) -> tuple[list[int], list[float]]:
        """The next `n` arms, each with the probability it had, given the decisions before it."""
        while (missing := self._next + n - len(self._arms)) > 0:
            size = max(missing, min(3 * self._planned, MOST_PLANNED_AHEAD))
            arms, probabilities = self._plan(size, rng)
            self._arms = self._arms[self._next :] + arms.tolist()
            self._probabilities = self._probabilities[self._next :] + probabilities.tolist()
            self._next = 0
            self._planned += len(arms)
        start, self._next = self._next, self._next + n
        return self._arms[start : self._next], self._probabilities[start : self._next]

    @abstractmethod
    def _plan(self, size: int, rng: Generator) -> tuple[Ints, Floats]:
        """From 1 to `size` further decisions, with their probabilities."""


class BasePolicy(BaseModel, ABC):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    weight: float = Field(
        default=1, ge=0, le=1e9, description="The policy's share of users, relative to the others."
    )

    @abstractmethod
    def probabilities(self, counts: Counts) -> Floats:
        """Each arm's chance of being the next decision, in the shape of the counts."""

    @abstractmethod
    def chooser(self, counts: Counts) -> Chooser:
        """A source of decisions from `counts` [arms], which must not change while it is used."""

    @abstractmethod
    def choose(self, counts: Counts, n: int, rng: Generator) -> Ints:
        """The next `n` arms of each run, as [runs, n], from `counts` [runs, arms]."""
